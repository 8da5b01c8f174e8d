<edges>
    <edge id="west-market" from="west" to="market" numLanes="2" speed="13.89" priority="3"/>
    <edge id="market-west" from="market" to="west" numLanes="2" speed="13.89" priority="3"/>
    <edge id="market-station" from="market" to="station" numLanes="2" speed="13.89" priority="3"/>
    <edge id="station-market" from="station" to="market" numLanes="2" speed="13.89" priority="3"/>
    <edge id="station-narrows" from="station" to="narrows" numLanes="2" speed="13.89" priority="3"/>
    <edge id="narrows-station" from="narrows" to="station" numLanes="2" speed="13.89" priority="3"/>
    <edge id="narrows-east" from="narrows" to="east" numLanes="1" speed="13.89" priority="3"/>
    <edge id="east-narrows" from="east" to="narrows" numLanes="1" speed="13.89" priority="3"/>
    <edge id="farm-mill" from="farm" to="mill" numLanes="1" speed="13.89" priority="2"/>
    <edge id="mill-farm" from="mill" to="farm" numLanes="1" speed="13.89" priority="2"/>
    <edge id="mill-school" from="mill" to="school" numLanes="1" speed="13.89" priority="2"/>
    <edge id="school-mill" from="school" to="mill" numLanes="1" speed="13.89" priority="2"/>
    <edge id="school-harbour" from="school" to="harbour" numLanes="1" speed="13.89" priority="2"/>
    <edge id="harbour-school" from="harbour" to="school" numLanes="1" speed="13.89" priority="2"/>
    <edge id="market-mill" from="market" to="mill" numLanes="1" speed="13.89" priority="1"/>
    <edge id="mill-market" from="mill" to="market" numLanes="1" speed="13.89" priority="1"/>
    <edge id="mill-meadow" from="mill" to="meadow" numLanes="1" speed="13.89" priority="1"/>
    <edge id="meadow-mill" from="meadow" to="mill" numLanes="1" speed="13.89" priority="1"/>
    <edge id="station-school" from="station" to="school" numLanes="1" speed="13.89" priority="1"/>
    <edge id="school-station" from="school" to="station" numLanes="1" speed="13.89" priority="1"/>
    <edge id="school-beach" from="school" to="beach" numLanes="1" speed="13.89" priority="1"/>
    <edge id="beach-school" from="beach" to="school" numLanes="1" speed="13.89" priority="1"/>
    <edge id="market-church" from="market" to="church" numLanes="1" speed="13.89" priority="1"/>
    <edge id="church-market" from="church" to="market" numLanes="1" speed="13.89" priority="1"/>
    <edge id="church-orchard" from="church" to="orchard" numLanes="1" speed="13.89" priority="1"/>
    <edge id="orchard-church" from="orchard" to="church" numLanes="1" speed="13.89" priority="1"/>
    <edge id="church-ring_w" from="church" to="ring_w" numLanes="1" speed="13.89" priority="1"/>
    <edge id="ring_w-church" from="ring_w" to="church" numLanes="1" speed="13.89" priority="1"/>
    <edge id="station-ring_s" from="station" to="ring_s" numLanes="1" speed="13.89" priority="1"/>
    <edge id="ring_s-station" from="ring_s" to="station" numLanes="1" speed="13.89" priority="1"/>
    <edge id="ring_e-quarry" from="ring_e" to="quarry" numLanes="1" speed="13.89" priority="1"/>
    <edge id="quarry-ring_e" from="quarry" to="ring_e" numLanes="1" speed="13.89" priority="1"/>
    <edge id="ring_n-forest" from="ring_n" to="forest" numLanes="1" speed="13.89" priority="1"/>
    <edge id="forest-ring_n" from="forest" to="ring_n" numLanes="1" speed="13.89" priority="1"/>
    <edge id="church-summit" from="church" to="summit" numLanes="1" speed="22.22" priority="1"/>
    <edge id="summit-church" from="summit" to="church" numLanes="1" speed="22.22" priority="1"/>
    <edge id="ring_se" from="ring_s" to="ring_e" speed="8.33" priority="4" spreadType="center" shape="500.0,380.0,20 510.0,382.7,20 517.3,390.0,20 520.0,400.0,20"/>
    <edge id="ring_en" from="ring_e" to="ring_n" speed="8.33" priority="4" spreadType="center" shape="520.0,400.0,20 517.3,410.0,20 510.0,417.3,20 500.0,420.0,20"/>
    <edge id="ring_nw" from="ring_n" to="ring_w" speed="8.33" priority="4" spreadType="center" shape="500.0,420.0,20 490.0,417.3,20 482.7,410.0,20 480.0,400.0,20"/>
    <edge id="ring_ws" from="ring_w" to="ring_s" speed="8.33" priority="4" spreadType="center" shape="480.0,400.0,20 482.7,390.0,20 490.0,382.7,20 500.0,380.0,20"/>
    <roundabout nodes="ring_s ring_e ring_n ring_w" edges="ring_se ring_en ring_nw ring_ws"/>
</edges>
