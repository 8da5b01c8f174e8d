<routes>
    <flow id="cars" from="west" to="east" begin="0" end="10" period="3"/>
</routes>
