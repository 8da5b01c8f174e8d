<nodes>
    <node id="west" x="0" y="200" z="0"/>
    <node id="market" x="250" y="200" z="0" type="traffic_light" tlType="static"/>
    <node id="station" x="500" y="200" z="0" type="traffic_light" tlType="actuated"/>
    <node id="narrows" x="700" y="200" z="0" type="zipper"/>
    <node id="east" x="900" y="200" z="0"/>

    <node id="mill" x="250" y="0" z="0" type="priority"/>
    <node id="school" x="500" y="0" z="0" type="allway_stop"/>
    <node id="farm" x="100" y="0" z="0"/>
    <node id="harbour" x="650" y="0" z="0"/>
    <node id="meadow" x="250" y="-150" z="0"/>
    <node id="beach" x="500" y="-150" z="0"/>

    <node id="church" x="250" y="400" z="20" type="right_before_left"/>
    <node id="orchard" x="100" y="400" z="20"/>
    <node id="summit" x="250" y="800" z="68"/>
    <node id="ring_s" x="500" y="380" z="20"/>
    <node id="ring_e" x="520" y="400" z="20"/>
    <node id="ring_n" x="500" y="420" z="20"/>
    <node id="ring_w" x="480" y="400" z="20"/>
    <node id="quarry" x="680" y="400" z="20"/>
    <node id="forest" x="500" y="570" z="20"/>
</nodes>
