<?xml version="1.0" encoding="UTF-8"?>
<net version="1.20" junctionLinkDetail="3" limitTurnSpeed="5.50">
    <location netOffset="0.00,0.00" convBoundary="0.00,0.00,200.00,100.00" origBoundary="0.00,0.00,200.00,100.00" projParameter="!"/>
    <edge id=":C_0" function="internal">
        <lane id=":C_0_0" index="0" speed="14.00" length="14.40" shape="107.20,101.60,10.00 92.80,101.60,10.00"/>
    </edge>
    <edge id=":C_1" function="internal">
        <lane id=":C_1_0" index="0" speed="8.59" length="1.89" shape="107.20,101.60,10.00 105.48,100.82,10.00"/>
    </edge>
    <edge id=":C_7" function="internal">
        <lane id=":C_7_0" index="0" speed="8.59" length="14.63" shape="105.48,100.82,10.00 100.60,98.60,10.00 98.40,89.60,10.00"/>
    </edge>
    <edge id=":C_2" function="internal">
        <lane id=":C_2_0" index="0" speed="7.26" length="11.49" shape="101.60,89.60,10.00 103.00,96.20,10.00 107.20,98.40,10.00"/>
    </edge>
    <edge id=":C_3" function="internal">
        <lane id=":C_3_0" index="0" speed="8.59" length="16.51" shape="101.60,89.60,10.00 99.40,98.60,10.00 92.80,101.60,10.00"/>
    </edge>
    <edge id=":C_4" function="internal">
        <lane id=":C_4_0" index="0" allow="bus" speed="6.45" length="8.85" shape="92.80,95.20,10.00 97.00,93.80,10.00 98.40,89.60,10.00"/>
        <lane id=":C_4_1" index="1" speed="7.26" length="11.49" shape="92.80,98.40,10.00 97.00,96.20,10.00 98.40,89.60,10.00"/>
    </edge>
    <edge id=":C_6" function="internal">
        <lane id=":C_6_0" index="0" speed="14.00" length="14.40" shape="92.80,98.40,10.00 107.20,98.40,10.00"/>
    </edge>
    <edge id="CE" from="C" to="E" priority="-1" length="150.00">
        <lane id="CE_0" index="0" speed="14.00" length="150.00" shape="107.20,98.40,10.00 200.00,98.40,15.00"/>
    </edge>
    <edge id="CS" from="C" to="S" priority="-2">
        <lane id="CS_0" index="0" speed="8.00" length="89.60" shape="98.40,89.60,10.00 98.40,0.00,10.00"/>
    </edge>
    <edge id="CW" from="C" to="W" priority="-1">
        <lane id="CW_0" index="0" speed="14.00" length="92.93" shape="92.80,101.60,10.00 0.00,101.60,5.00"/>
    </edge>
    <edge id="EC" from="E" to="C" priority="-1">
        <lane id="EC_0" index="0" speed="14.00" length="92.93" shape="200.00,101.60,15.00 107.20,101.60,10.00"/>
    </edge>
    <edge id="SC" from="S" to="C" priority="-2">
        <lane id="SC_0" index="0" speed="8.00" length="89.60" shape="101.60,0.00,10.00 101.60,89.60,10.00"/>
    </edge>
    <edge id="WC" from="W" to="C" name="West Street" priority="-1">
        <lane id="WC_0" index="0" allow="bus" speed="14.00" length="92.93" shape="0.00,95.20,5.00 92.80,95.20,10.00"/>
        <lane id="WC_1" index="1" speed="14.00" length="92.93" shape="0.00,98.40,5.00 92.80,98.40,10.00"/>
    </edge>
    <tlLogic id="C" type="static" programID="0" offset="0">
        <phase duration="42" state="GgrrGgG"/>
        <phase duration="3"  state="yyrrGgy"/>
        <phase duration="42" state="rrGGGgr"/>
        <phase duration="3"  state="rryyGgr"/>
    </tlLogic>
    <junction id="C" type="traffic_light" x="100.00" y="100.00" z="10.00" incLanes="EC_0 SC_0 WC_0 WC_1" intLanes=":C_0_0 :C_7_0 :C_2_0 :C_3_0 :C_4_0 :C_4_1 :C_6_0" shape="107.20,103.20,10.00 107.20,96.80,10.00 103.20,89.60,10.00 96.80,89.60,10.00 92.80,93.60,10.00 92.80,103.20,10.00">
        <request index="0" response="0000000" foes="0001000" cont="0"/>
        <request index="1" response="1110000" foes="1111000" cont="1"/>
        <request index="2" response="1000000" foes="1000000" cont="0"/>
        <request index="3" response="1000011" foes="1000011" cont="0"/>
        <request index="4" response="0000000" foes="0100010" cont="0"/>
        <request index="5" response="0010000" foes="0010010" cont="0"/>
        <request index="6" response="0000000" foes="0001110" cont="0"/>
    </junction>
    <junction id="E" type="dead_end" x="200.00" y="100.00" z="15.00" incLanes="CE_0" intLanes="" shape="200.00,100.00,15.00 200.00,96.80,15.00 200.00,100.00,15.00"/>
    <junction id="S" type="dead_end" x="100.00" y="0.00" z="10.00" incLanes="CS_0" intLanes="" shape="100.00,0.00,10.00 96.80,0.00,10.00 100.00,0.00,10.00"/>
    <junction id="W" type="dead_end" x="0.00" y="100.00" z="5.00" incLanes="CW_0" intLanes="" shape="0.00,100.00,5.00 0.00,103.20,5.00 0.00,100.00,5.00"/>
    <junction id=":C_7_0" type="internal" x="105.48" y="100.82" z="10.00" incLanes=":C_1_0 WC_0 WC_1" intLanes=":C_3_0 :C_4_0 :C_4_1 :C_6_0"/>
    <connection from="EC" to="CW" fromLane="0" toLane="0" via=":C_0_0" tl="C" linkIndex="0" dir="s" state="O"/>
    <connection from="EC" to="CS" fromLane="0" toLane="0" via=":C_1_0" tl="C" linkIndex="1" dir="l" state="o"/>
    <connection from="SC" to="CE" fromLane="0" toLane="0" via=":C_2_0" tl="C" linkIndex="2" dir="r" state="o"/>
    <connection from="SC" to="CW" fromLane="0" toLane="0" via=":C_3_0" tl="C" linkIndex="3" dir="l" state="o"/>
    <connection from="WC" to="CS" fromLane="0" toLane="0" via=":C_4_0" tl="C" linkIndex="4" dir="r" state="O"/>
    <connection from="WC" to="CS" fromLane="1" toLane="0" via=":C_4_1" tl="C" linkIndex="5" dir="r" state="o"/>
    <connection from="WC" to="CE" fromLane="1" toLane="0" via=":C_6_0" tl="C" linkIndex="6" dir="s" state="O"/>
    <connection from=":C_0" to="CW" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":C_1" to="CS" fromLane="0" toLane="0" via=":C_7_0" dir="l" state="m"/>
    <connection from=":C_7" to="CS" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":C_2" to="CE" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":C_3" to="CW" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":C_4" to="CS" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":C_4" to="CS" fromLane="1" toLane="0" dir="r" state="M"/>
    <connection from=":C_6" to="CE" fromLane="0" toLane="0" dir="s" state="M"/>
</net>
