<additional>
    <busStop id="high_street" lane="market-station_0" startPos="60" endPos="90"/>
</additional>
