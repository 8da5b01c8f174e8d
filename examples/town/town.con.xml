<connections>
    <connection from="station-narrows" to="narrows-east" fromLane="0" toLane="0"/>
    <connection from="station-narrows" to="narrows-east" fromLane="1" toLane="0"/>
</connections>
