<net version="1.20">
    <location netOffset="0,0" convBoundary="0,40,80,40" origBoundary="0,40,80,40" projParameter="!"/>
    <edge id="west" from="a" to="b"><lane id="west_0" index="0" speed="10" length="35" shape="5,40 40,40"/></edge>
    <edge id="east" from="b" to="c"><lane id="east_0" index="0" speed="10" length="35" shape="40,40 75,40"/></edge>
    <junction id="a" type="dead_end" x="5" y="40" incLanes="" intLanes=""/>
    <junction id="b" type="priority" x="40" y="40" incLanes="west_0" intLanes="">
        <request index="0" response="0" foes="0"/>
    </junction>
    <junction id="c" type="dead_end" x="75" y="40" incLanes="east_0" intLanes=""/>
    <connection from="west" to="east" fromLane="0" toLane="0" dir="s" state="M"/>
</net>
