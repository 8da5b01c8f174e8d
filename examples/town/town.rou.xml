<routes>
    <vTypeDistribution id="cars">
        <vType id="petrol" probability="0.7"/>
        <vType id="electric" vClass="evehicle" probability="0.3"/>
    </vTypeDistribution>
    <vType id="lorry" vClass="truck"/>
    <vType id="bus" vClass="bus"/>
    <route id="line1" edges="west-market market-station station-school school-beach">
        <stop busStop="high_street" duration="20"/>
    </route>

    <flow id="eastward" type="cars" from="west-market" to="narrows-east" end="600" vehsPerHour="600"/>
    <flow id="westward" type="cars" from="east-narrows" to="market-west" end="600" probability="0.15"/>
    <flow id="uphill" type="cars" from="meadow-mill" to="church-summit" end="600" period="exp(0.04)"/>
    <flow id="shore" type="cars" from="farm-mill" to="school-harbour" end="600" period="12"/>
    <flow id="home" type="cars" from="beach-school" to="church-orchard" end="600" period="25"/>
    <flow id="timber" type="lorry" from="forest-ring_n" to="school-harbour" end="600" number="8"/>
    <flow id="stone" type="lorry" from="quarry-ring_e" to="mill-farm" end="600" number="8"/>
    <flow id="line1" type="bus" route="line1" end="600" period="120"/>
</routes>
