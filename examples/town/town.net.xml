<?xml version="1.0" encoding="UTF-8"?>

<net version="1.20" junctionCornerDetail="5" limitTurnSpeed="5.50" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/net_file.xsd">

    <location netOffset="0.00,0.00" convBoundary="0.00,-150.00,900.00,800.00" origBoundary="0.00,-150.00,900.00,800.00" projParameter="!"/>

    <edge id=":church_0" function="internal">
        <lane id=":church_0_0" index="0" speed="6.51" length="9.03" shape="248.40,407.20,20.00 248.05,404.75,20.00 247.00,403.00,20.00 245.25,401.95,20.00 242.80,401.60,20.00"/>
    </edge>
    <edge id=":church_1" function="internal">
        <lane id=":church_1_0" index="0" speed="18.05" length="14.40" shape="248.40,407.20,20.00 248.40,392.80,20.00"/>
    </edge>
    <edge id=":church_2" function="internal">
        <lane id=":church_2_0" index="0" speed="8.00" length="14.19" shape="248.40,407.20,20.00 248.95,403.35,20.00 250.60,400.60,20.00 253.35,398.95,20.00 257.20,398.40,20.00"/>
    </edge>
    <edge id=":church_3" function="internal">
        <lane id=":church_3_0" index="0" speed="6.51" length="9.03" shape="257.20,401.60,20.00 254.75,401.95,20.00 253.00,403.00,20.00 251.95,404.75,20.00 251.60,407.20,20.00"/>
    </edge>
    <edge id=":church_4" function="internal">
        <lane id=":church_4_0" index="0" speed="13.89" length="14.40" shape="257.20,401.60,20.00 242.80,401.60,20.00"/>
    </edge>
    <edge id=":church_5" function="internal">
        <lane id=":church_5_0" index="0" speed="8.00" length="14.19" shape="257.20,401.60,20.00 253.35,401.05,20.00 250.60,399.40,20.00 248.95,396.65,20.00 248.40,392.80,20.00"/>
    </edge>
    <edge id=":church_6" function="internal">
        <lane id=":church_6_0" index="0" speed="6.51" length="9.03" shape="251.60,392.80,20.00 251.95,395.25,20.00 253.00,397.00,20.00 254.75,398.05,20.00 257.20,398.40,20.00"/>
    </edge>
    <edge id=":church_7" function="internal">
        <lane id=":church_7_0" index="0" speed="18.05" length="14.40" shape="251.60,392.80,20.00 251.60,407.20,20.00"/>
    </edge>
    <edge id=":church_8" function="internal">
        <lane id=":church_8_0" index="0" speed="8.00" length="14.19" shape="251.60,392.80,20.00 251.05,396.65,20.00 249.40,399.40,20.00 246.65,401.05,20.00 242.80,401.60,20.00"/>
    </edge>
    <edge id=":church_9" function="internal">
        <lane id=":church_9_0" index="0" speed="6.51" length="9.03" shape="242.80,398.40,20.00 245.25,398.05,20.00 247.00,397.00,20.00 248.05,395.25,20.00 248.40,392.80,20.00"/>
    </edge>
    <edge id=":church_10" function="internal">
        <lane id=":church_10_0" index="0" speed="13.89" length="14.40" shape="242.80,398.40,20.00 257.20,398.40,20.00"/>
    </edge>
    <edge id=":church_11" function="internal">
        <lane id=":church_11_0" index="0" speed="8.00" length="14.19" shape="242.80,398.40,20.00 246.65,398.95,20.00 249.40,400.60,20.00 251.05,403.35,20.00 251.60,407.20,20.00"/>
    </edge>
    <edge id=":market_0" function="internal">
        <lane id=":market_0_0" index="0" speed="6.51" length="9.03" shape="248.40,210.40 248.05,207.95 247.00,206.20 245.25,205.15 242.80,204.80"/>
    </edge>
    <edge id=":market_1" function="internal">
        <lane id=":market_1_0" index="0" speed="13.89" length="20.80" shape="248.40,210.40 248.40,189.60"/>
    </edge>
    <edge id=":market_2" function="internal">
        <lane id=":market_2_0" index="0" speed="8.67" length="5.56" shape="248.40,210.40 248.95,205.15 249.06,204.89"/>
    </edge>
    <edge id=":market_14" function="internal">
        <lane id=":market_14_0" index="0" speed="8.67" length="11.29" shape="249.06,204.89 250.60,201.40 253.35,199.15 257.20,198.40"/>
    </edge>
    <edge id=":market_3" function="internal">
        <lane id=":market_3_0" index="0" speed="6.51" length="9.03" shape="257.20,204.80 254.75,205.15 253.00,206.20 251.95,207.95 251.60,210.40"/>
    </edge>
    <edge id=":market_4" function="internal">
        <lane id=":market_4_0" index="0" speed="13.89" length="14.40" shape="257.20,204.80 242.80,204.80"/>
        <lane id=":market_4_1" index="1" speed="13.89" length="14.40" shape="257.20,201.60 242.80,201.60"/>
    </edge>
    <edge id=":market_6" function="internal">
        <lane id=":market_6_0" index="0" speed="8.67" length="3.71" shape="257.20,201.60 253.56,200.89"/>
    </edge>
    <edge id=":market_15" function="internal">
        <lane id=":market_15_0" index="0" speed="8.67" length="13.14" shape="253.56,200.89 253.35,200.85 250.60,198.60 248.95,194.85 248.40,189.60"/>
    </edge>
    <edge id=":market_7" function="internal">
        <lane id=":market_7_0" index="0" speed="6.51" length="9.03" shape="251.60,189.60 251.95,192.05 253.00,193.80 254.75,194.85 257.20,195.20"/>
    </edge>
    <edge id=":market_8" function="internal">
        <lane id=":market_8_0" index="0" speed="13.89" length="20.80" shape="251.60,189.60 251.60,210.40"/>
    </edge>
    <edge id=":market_9" function="internal">
        <lane id=":market_9_0" index="0" speed="8.67" length="5.56" shape="251.60,189.60 251.05,194.85 250.94,195.11"/>
    </edge>
    <edge id=":market_16" function="internal">
        <lane id=":market_16_0" index="0" speed="8.67" length="11.29" shape="250.94,195.11 249.40,198.60 246.65,200.85 242.80,201.60"/>
    </edge>
    <edge id=":market_10" function="internal">
        <lane id=":market_10_0" index="0" speed="6.51" length="9.03" shape="242.80,195.20 245.25,194.85 247.00,193.80 248.05,192.05 248.40,189.60"/>
    </edge>
    <edge id=":market_11" function="internal">
        <lane id=":market_11_0" index="0" speed="13.89" length="14.40" shape="242.80,195.20 257.20,195.20"/>
        <lane id=":market_11_1" index="1" speed="13.89" length="14.40" shape="242.80,198.40 257.20,198.40"/>
    </edge>
    <edge id=":market_13" function="internal">
        <lane id=":market_13_0" index="0" speed="8.67" length="3.71" shape="242.80,198.40 246.44,199.11"/>
    </edge>
    <edge id=":market_17" function="internal">
        <lane id=":market_17_0" index="0" speed="8.67" length="13.14" shape="246.44,199.11 246.65,199.15 249.40,201.40 251.05,205.15 251.60,210.40"/>
    </edge>
    <edge id=":mill_0" function="internal">
        <lane id=":mill_0_0" index="0" speed="6.51" length="9.03" shape="248.40,7.20 248.05,4.75 247.00,3.00 245.25,1.95 242.80,1.60"/>
    </edge>
    <edge id=":mill_1" function="internal">
        <lane id=":mill_1_0" index="0" speed="13.89" length="14.40" shape="248.40,7.20 248.40,-7.20"/>
    </edge>
    <edge id=":mill_2" function="internal">
        <lane id=":mill_2_0" index="0" speed="8.00" length="14.19" shape="248.40,7.20 248.95,3.35 250.60,0.60 253.35,-1.05 257.20,-1.60"/>
    </edge>
    <edge id=":mill_3" function="internal">
        <lane id=":mill_3_0" index="0" speed="6.51" length="9.03" shape="257.20,1.60 254.75,1.95 253.00,3.00 251.95,4.75 251.60,7.20"/>
    </edge>
    <edge id=":mill_4" function="internal">
        <lane id=":mill_4_0" index="0" speed="13.89" length="14.40" shape="257.20,1.60 242.80,1.60"/>
    </edge>
    <edge id=":mill_5" function="internal">
        <lane id=":mill_5_0" index="0" speed="8.00" length="4.07" shape="257.20,1.60 253.35,1.05 253.20,0.96"/>
    </edge>
    <edge id=":mill_12" function="internal">
        <lane id=":mill_12_0" index="0" speed="8.00" length="10.13" shape="253.20,0.96 250.60,-0.60 248.95,-3.35 248.40,-7.20"/>
    </edge>
    <edge id=":mill_6" function="internal">
        <lane id=":mill_6_0" index="0" speed="6.51" length="9.03" shape="251.60,-7.20 251.95,-4.75 253.00,-3.00 254.75,-1.95 257.20,-1.60"/>
    </edge>
    <edge id=":mill_7" function="internal">
        <lane id=":mill_7_0" index="0" speed="13.89" length="14.40" shape="251.60,-7.20 251.60,7.20"/>
    </edge>
    <edge id=":mill_8" function="internal">
        <lane id=":mill_8_0" index="0" speed="8.00" length="14.19" shape="251.60,-7.20 251.05,-3.35 249.40,-0.60 246.65,1.05 242.80,1.60"/>
    </edge>
    <edge id=":mill_9" function="internal">
        <lane id=":mill_9_0" index="0" speed="6.51" length="9.03" shape="242.80,-1.60 245.25,-1.95 247.00,-3.00 248.05,-4.75 248.40,-7.20"/>
    </edge>
    <edge id=":mill_10" function="internal">
        <lane id=":mill_10_0" index="0" speed="13.89" length="14.40" shape="242.80,-1.60 257.20,-1.60"/>
    </edge>
    <edge id=":mill_11" function="internal">
        <lane id=":mill_11_0" index="0" speed="8.00" length="4.07" shape="242.80,-1.60 246.65,-1.05 246.80,-0.96"/>
    </edge>
    <edge id=":mill_13" function="internal">
        <lane id=":mill_13_0" index="0" speed="8.00" length="10.13" shape="246.80,-0.96 249.40,0.60 251.05,3.35 251.60,7.20"/>
    </edge>
    <edge id=":narrows_0" function="internal">
        <lane id=":narrows_0_0" index="0" speed="13.89" length="8.40" shape="704.00,201.60 701.54,202.10 700.00,203.20 698.46,204.30 696.00,204.80"/>
        <lane id=":narrows_0_1" index="1" speed="13.89" length="8.40" shape="704.00,201.60 696.00,201.60"/>
    </edge>
    <edge id=":narrows_2" function="internal">
        <lane id=":narrows_2_0" index="0" speed="13.89" length="8.40" shape="696.00,195.20 698.46,195.70 700.00,196.80 701.54,197.90 704.00,198.40"/>
        <lane id=":narrows_2_1" index="1" speed="13.89" length="8.40" shape="696.00,198.40 704.00,198.40"/>
    </edge>
    <edge id=":ring_e_0" function="internal">
        <lane id=":ring_e_0_0" index="0" speed="6.58" length="7.39" shape="523.86,401.60,20.00 521.91,401.86,20.00 520.36,402.64,20.00 519.21,403.93,20.00 518.45,405.74,20.00"/>
    </edge>
    <edge id=":ring_e_1" function="internal">
        <lane id=":ring_e_1_0" index="0" speed="6.58" length="7.39" shape="518.45,394.26,20.00 519.21,396.07,20.00 520.36,397.36,20.00 521.91,398.14,20.00 523.86,398.40,20.00"/>
    </edge>
    <edge id=":ring_e_2" function="internal">
        <lane id=":ring_e_2_0" index="0" speed="8.33" length="11.67" shape="518.45,394.26,20.00 519.18,397.41,20.00 519.43,400.00,20.00 519.18,402.59,20.00 518.45,405.74,20.00"/>
    </edge>
    <edge id=":ring_n_0" function="internal">
        <lane id=":ring_n_0_0" index="0" speed="6.58" length="7.39" shape="498.40,423.86,20.00 498.14,421.91,20.00 497.36,420.36,20.00 496.07,419.21,20.00 494.26,418.45,20.00"/>
    </edge>
    <edge id=":ring_n_1" function="internal">
        <lane id=":ring_n_1_0" index="0" speed="6.58" length="7.39" shape="505.74,418.45,20.00 503.93,419.21,20.00 502.64,420.36,20.00 501.86,421.91,20.00 501.60,423.86,20.00"/>
    </edge>
    <edge id=":ring_n_2" function="internal">
        <lane id=":ring_n_2_0" index="0" speed="8.33" length="11.67" shape="505.74,418.45,20.00 502.59,419.18,20.00 500.00,419.43,20.00 497.41,419.18,20.00 494.26,418.45,20.00"/>
    </edge>
    <edge id=":ring_s_0" function="internal">
        <lane id=":ring_s_0_0" index="0" speed="6.58" length="7.39" shape="501.60,376.14,20.00 501.86,378.09,20.00 502.64,379.64,20.00 503.93,380.79,20.00 505.74,381.55,20.00"/>
    </edge>
    <edge id=":ring_s_1" function="internal">
        <lane id=":ring_s_1_0" index="0" speed="6.58" length="7.39" shape="494.26,381.55,20.00 496.07,380.79,20.00 497.36,379.64,20.00 498.14,378.09,20.00 498.40,376.14,20.00"/>
    </edge>
    <edge id=":ring_s_2" function="internal">
        <lane id=":ring_s_2_0" index="0" speed="8.33" length="11.67" shape="494.26,381.55,20.00 497.41,380.82,20.00 500.00,380.57,20.00 502.59,380.82,20.00 505.74,381.55,20.00"/>
    </edge>
    <edge id=":ring_w_0" function="internal">
        <lane id=":ring_w_0_0" index="0" speed="6.58" length="7.39" shape="481.55,405.74,20.00 480.79,403.93,20.00 479.64,402.64,20.00 478.09,401.86,20.00 476.14,401.60,20.00"/>
    </edge>
    <edge id=":ring_w_1" function="internal">
        <lane id=":ring_w_1_0" index="0" speed="8.33" length="11.67" shape="481.55,405.74,20.00 480.82,402.59,20.00 480.57,400.00,20.00 480.82,397.41,20.00 481.55,394.26,20.00"/>
    </edge>
    <edge id=":ring_w_2" function="internal">
        <lane id=":ring_w_2_0" index="0" speed="6.58" length="7.39" shape="476.14,398.40,20.00 478.09,398.14,20.00 479.64,397.36,20.00 480.79,396.07,20.00 481.55,394.26,20.00"/>
    </edge>
    <edge id=":school_0" function="internal">
        <lane id=":school_0_0" index="0" speed="6.51" length="9.03" shape="498.40,7.20 498.05,4.75 497.00,3.00 495.25,1.95 492.80,1.60"/>
    </edge>
    <edge id=":school_1" function="internal">
        <lane id=":school_1_0" index="0" speed="13.89" length="14.40" shape="498.40,7.20 498.40,-7.20"/>
    </edge>
    <edge id=":school_2" function="internal">
        <lane id=":school_2_0" index="0" speed="8.00" length="14.19" shape="498.40,7.20 498.95,3.35 500.60,0.60 503.35,-1.05 507.20,-1.60"/>
    </edge>
    <edge id=":school_3" function="internal">
        <lane id=":school_3_0" index="0" speed="6.51" length="9.03" shape="507.20,1.60 504.75,1.95 503.00,3.00 501.95,4.75 501.60,7.20"/>
    </edge>
    <edge id=":school_4" function="internal">
        <lane id=":school_4_0" index="0" speed="13.89" length="14.40" shape="507.20,1.60 492.80,1.60"/>
    </edge>
    <edge id=":school_5" function="internal">
        <lane id=":school_5_0" index="0" speed="8.00" length="14.19" shape="507.20,1.60 503.35,1.05 500.60,-0.60 498.95,-3.35 498.40,-7.20"/>
    </edge>
    <edge id=":school_6" function="internal">
        <lane id=":school_6_0" index="0" speed="6.51" length="9.03" shape="501.60,-7.20 501.95,-4.75 503.00,-3.00 504.75,-1.95 507.20,-1.60"/>
    </edge>
    <edge id=":school_7" function="internal">
        <lane id=":school_7_0" index="0" speed="13.89" length="14.40" shape="501.60,-7.20 501.60,7.20"/>
    </edge>
    <edge id=":school_8" function="internal">
        <lane id=":school_8_0" index="0" speed="8.00" length="14.19" shape="501.60,-7.20 501.05,-3.35 499.40,-0.60 496.65,1.05 492.80,1.60"/>
    </edge>
    <edge id=":school_9" function="internal">
        <lane id=":school_9_0" index="0" speed="6.51" length="9.03" shape="492.80,-1.60 495.25,-1.95 497.00,-3.00 498.05,-4.75 498.40,-7.20"/>
    </edge>
    <edge id=":school_10" function="internal">
        <lane id=":school_10_0" index="0" speed="13.89" length="14.40" shape="492.80,-1.60 507.20,-1.60"/>
    </edge>
    <edge id=":school_11" function="internal">
        <lane id=":school_11_0" index="0" speed="8.00" length="14.19" shape="492.80,-1.60 496.65,-1.05 499.40,0.60 501.05,3.35 501.60,7.20"/>
    </edge>
    <edge id=":station_0" function="internal">
        <lane id=":station_0_0" index="0" speed="6.51" length="9.03" shape="498.40,210.40 498.05,207.95 497.00,206.20 495.25,205.15 492.80,204.80"/>
    </edge>
    <edge id=":station_1" function="internal">
        <lane id=":station_1_0" index="0" speed="13.89" length="20.80" shape="498.40,210.40 498.40,189.60"/>
    </edge>
    <edge id=":station_2" function="internal">
        <lane id=":station_2_0" index="0" speed="8.67" length="5.56" shape="498.40,210.40 498.95,205.15 499.06,204.89"/>
    </edge>
    <edge id=":station_14" function="internal">
        <lane id=":station_14_0" index="0" speed="8.67" length="11.29" shape="499.06,204.89 500.60,201.40 503.35,199.15 507.20,198.40"/>
    </edge>
    <edge id=":station_3" function="internal">
        <lane id=":station_3_0" index="0" speed="6.51" length="9.03" shape="507.20,204.80 504.75,205.15 503.00,206.20 501.95,207.95 501.60,210.40"/>
    </edge>
    <edge id=":station_4" function="internal">
        <lane id=":station_4_0" index="0" speed="13.89" length="14.40" shape="507.20,204.80 492.80,204.80"/>
        <lane id=":station_4_1" index="1" speed="13.89" length="14.40" shape="507.20,201.60 492.80,201.60"/>
    </edge>
    <edge id=":station_6" function="internal">
        <lane id=":station_6_0" index="0" speed="8.67" length="3.71" shape="507.20,201.60 503.56,200.89"/>
    </edge>
    <edge id=":station_15" function="internal">
        <lane id=":station_15_0" index="0" speed="8.67" length="13.14" shape="503.56,200.89 503.35,200.85 500.60,198.60 498.95,194.85 498.40,189.60"/>
    </edge>
    <edge id=":station_7" function="internal">
        <lane id=":station_7_0" index="0" speed="6.51" length="9.03" shape="501.60,189.60 501.95,192.05 503.00,193.80 504.75,194.85 507.20,195.20"/>
    </edge>
    <edge id=":station_8" function="internal">
        <lane id=":station_8_0" index="0" speed="13.89" length="20.80" shape="501.60,189.60 501.60,210.40"/>
    </edge>
    <edge id=":station_9" function="internal">
        <lane id=":station_9_0" index="0" speed="8.67" length="5.56" shape="501.60,189.60 501.05,194.85 500.94,195.11"/>
    </edge>
    <edge id=":station_16" function="internal">
        <lane id=":station_16_0" index="0" speed="8.67" length="11.29" shape="500.94,195.11 499.40,198.60 496.65,200.85 492.80,201.60"/>
    </edge>
    <edge id=":station_10" function="internal">
        <lane id=":station_10_0" index="0" speed="6.51" length="9.03" shape="492.80,195.20 495.25,194.85 497.00,193.80 498.05,192.05 498.40,189.60"/>
    </edge>
    <edge id=":station_11" function="internal">
        <lane id=":station_11_0" index="0" speed="13.89" length="14.40" shape="492.80,195.20 507.20,195.20"/>
        <lane id=":station_11_1" index="1" speed="13.89" length="14.40" shape="492.80,198.40 507.20,198.40"/>
    </edge>
    <edge id=":station_13" function="internal">
        <lane id=":station_13_0" index="0" speed="8.67" length="3.71" shape="492.80,198.40 496.44,199.11"/>
    </edge>
    <edge id=":station_17" function="internal">
        <lane id=":station_17_0" index="0" speed="8.67" length="13.14" shape="496.44,199.11 496.65,199.15 499.40,201.40 501.05,205.15 501.60,210.40"/>
    </edge>

    <edge id="beach-school" from="beach" to="school" priority="1">
        <lane id="beach-school_0" index="0" speed="13.89" length="142.80" shape="501.60,-150.00 501.60,-7.20"/>
    </edge>
    <edge id="church-market" from="church" to="market" priority="1">
        <lane id="church-market_0" index="0" speed="13.89" length="183.49" shape="248.40,392.80,20.00 248.40,210.40"/>
    </edge>
    <edge id="church-orchard" from="church" to="orchard" priority="1">
        <lane id="church-orchard_0" index="0" speed="13.89" length="142.80" shape="242.80,401.60,20.00 100.00,401.60,20.00"/>
    </edge>
    <edge id="church-ring_w" from="church" to="ring_w" priority="1">
        <lane id="church-ring_w_0" index="0" speed="13.89" length="218.94" shape="257.20,398.40,20.00 476.14,398.40,20.00"/>
    </edge>
    <edge id="church-summit" from="church" to="summit" priority="1">
        <lane id="church-summit_0" index="0" speed="22.22" length="395.72" shape="251.60,407.20,20.00 251.60,800.00,68.00"/>
    </edge>
    <edge id="east-narrows" from="east" to="narrows" priority="3">
        <lane id="east-narrows_0" index="0" speed="13.89" length="196.00" shape="900.00,201.60 704.00,201.60"/>
    </edge>
    <edge id="farm-mill" from="farm" to="mill" priority="2">
        <lane id="farm-mill_0" index="0" speed="13.89" length="142.80" shape="100.00,-1.60 242.80,-1.60"/>
    </edge>
    <edge id="forest-ring_n" from="forest" to="ring_n" priority="1">
        <lane id="forest-ring_n_0" index="0" speed="13.89" length="146.14" shape="498.40,570.00,20.00 498.40,423.86,20.00"/>
    </edge>
    <edge id="harbour-school" from="harbour" to="school" priority="2">
        <lane id="harbour-school_0" index="0" speed="13.89" length="142.80" shape="650.00,1.60 507.20,1.60"/>
    </edge>
    <edge id="market-church" from="market" to="church" priority="1">
        <lane id="market-church_0" index="0" speed="13.89" length="183.49" shape="251.60,210.40 251.60,392.80,20.00"/>
    </edge>
    <edge id="market-mill" from="market" to="mill" priority="1">
        <lane id="market-mill_0" index="0" speed="13.89" length="182.40" shape="248.40,189.60 248.40,7.20"/>
    </edge>
    <edge id="market-station" from="market" to="station" priority="3">
        <lane id="market-station_0" index="0" speed="13.89" length="235.60" shape="257.20,195.20 492.80,195.20"/>
        <lane id="market-station_1" index="1" speed="13.89" length="235.60" shape="257.20,198.40 492.80,198.40"/>
    </edge>
    <edge id="market-west" from="market" to="west" priority="3">
        <lane id="market-west_0" index="0" speed="13.89" length="242.80" shape="242.80,204.80 0.00,204.80"/>
        <lane id="market-west_1" index="1" speed="13.89" length="242.80" shape="242.80,201.60 0.00,201.60"/>
    </edge>
    <edge id="meadow-mill" from="meadow" to="mill" priority="1">
        <lane id="meadow-mill_0" index="0" speed="13.89" length="142.80" shape="251.60,-150.00 251.60,-7.20"/>
    </edge>
    <edge id="mill-farm" from="mill" to="farm" priority="2">
        <lane id="mill-farm_0" index="0" speed="13.89" length="142.80" shape="242.80,1.60 100.00,1.60"/>
    </edge>
    <edge id="mill-market" from="mill" to="market" priority="1">
        <lane id="mill-market_0" index="0" speed="13.89" length="182.40" shape="251.60,7.20 251.60,189.60"/>
    </edge>
    <edge id="mill-meadow" from="mill" to="meadow" priority="1">
        <lane id="mill-meadow_0" index="0" speed="13.89" length="142.80" shape="248.40,-7.20 248.40,-150.00"/>
    </edge>
    <edge id="mill-school" from="mill" to="school" priority="2">
        <lane id="mill-school_0" index="0" speed="13.89" length="235.60" shape="257.20,-1.60 492.80,-1.60"/>
    </edge>
    <edge id="narrows-east" from="narrows" to="east" priority="3">
        <lane id="narrows-east_0" index="0" speed="13.89" length="196.00" shape="704.00,198.40 900.00,198.40"/>
    </edge>
    <edge id="narrows-station" from="narrows" to="station" priority="3">
        <lane id="narrows-station_0" index="0" speed="13.89" length="188.80" shape="696.00,204.80 507.20,204.80"/>
        <lane id="narrows-station_1" index="1" speed="13.89" length="188.80" shape="696.00,201.60 507.20,201.60"/>
    </edge>
    <edge id="orchard-church" from="orchard" to="church" priority="1">
        <lane id="orchard-church_0" index="0" speed="13.89" length="142.80" shape="100.00,398.40,20.00 242.80,398.40,20.00"/>
    </edge>
    <edge id="quarry-ring_e" from="quarry" to="ring_e" priority="1">
        <lane id="quarry-ring_e_0" index="0" speed="13.89" length="156.14" shape="680.00,401.60,20.00 523.86,401.60,20.00"/>
    </edge>
    <edge id="ring_e-quarry" from="ring_e" to="quarry" priority="1">
        <lane id="ring_e-quarry_0" index="0" speed="13.89" length="156.14" shape="523.86,398.40,20.00 680.00,398.40,20.00"/>
    </edge>
    <edge id="ring_en" from="ring_e" to="ring_n" priority="4" spreadType="center" shape="520.00,400.00,20.00 517.30,410.00,20.00 510.00,417.30,20.00 500.00,420.00,20.00">
        <lane id="ring_en_0" index="0" speed="8.33" length="19.15" shape="518.45,405.74,20.00 517.30,410.00,20.00 510.00,417.30,20.00 505.74,418.45,20.00"/>
    </edge>
    <edge id="ring_n-forest" from="ring_n" to="forest" priority="1">
        <lane id="ring_n-forest_0" index="0" speed="13.89" length="146.14" shape="501.60,423.86,20.00 501.60,570.00,20.00"/>
    </edge>
    <edge id="ring_nw" from="ring_n" to="ring_w" priority="4" spreadType="center" shape="500.00,420.00,20.00 490.00,417.30,20.00 482.70,410.00,20.00 480.00,400.00,20.00">
        <lane id="ring_nw_0" index="0" speed="8.33" length="19.15" shape="494.26,418.45,20.00 490.00,417.30,20.00 482.70,410.00,20.00 481.55,405.74,20.00"/>
    </edge>
    <edge id="ring_s-station" from="ring_s" to="station" priority="1">
        <lane id="ring_s-station_0" index="0" speed="13.89" length="166.95" shape="498.40,376.14,20.00 498.40,210.40"/>
    </edge>
    <edge id="ring_se" from="ring_s" to="ring_e" priority="4" spreadType="center" shape="500.00,380.00,20.00 510.00,382.70,20.00 517.30,390.00,20.00 520.00,400.00,20.00">
        <lane id="ring_se_0" index="0" speed="8.33" length="19.15" shape="505.74,381.55,20.00 510.00,382.70,20.00 517.30,390.00,20.00 518.45,394.26,20.00"/>
    </edge>
    <edge id="ring_w-church" from="ring_w" to="church" priority="1">
        <lane id="ring_w-church_0" index="0" speed="13.89" length="218.94" shape="476.14,401.60,20.00 257.20,401.60,20.00"/>
    </edge>
    <edge id="ring_ws" from="ring_w" to="ring_s" priority="4" spreadType="center" shape="480.00,400.00,20.00 482.70,390.00,20.00 490.00,382.70,20.00 500.00,380.00,20.00">
        <lane id="ring_ws_0" index="0" speed="8.33" length="19.15" shape="481.55,394.26,20.00 482.70,390.00,20.00 490.00,382.70,20.00 494.26,381.55,20.00"/>
    </edge>
    <edge id="school-beach" from="school" to="beach" priority="1">
        <lane id="school-beach_0" index="0" speed="13.89" length="142.80" shape="498.40,-7.20 498.40,-150.00"/>
    </edge>
    <edge id="school-harbour" from="school" to="harbour" priority="2">
        <lane id="school-harbour_0" index="0" speed="13.89" length="142.80" shape="507.20,-1.60 650.00,-1.60"/>
    </edge>
    <edge id="school-mill" from="school" to="mill" priority="2">
        <lane id="school-mill_0" index="0" speed="13.89" length="235.60" shape="492.80,1.60 257.20,1.60"/>
    </edge>
    <edge id="school-station" from="school" to="station" priority="1">
        <lane id="school-station_0" index="0" speed="13.89" length="182.40" shape="501.60,7.20 501.60,189.60"/>
    </edge>
    <edge id="station-market" from="station" to="market" priority="3">
        <lane id="station-market_0" index="0" speed="13.89" length="235.60" shape="492.80,204.80 257.20,204.80"/>
        <lane id="station-market_1" index="1" speed="13.89" length="235.60" shape="492.80,201.60 257.20,201.60"/>
    </edge>
    <edge id="station-narrows" from="station" to="narrows" priority="3">
        <lane id="station-narrows_0" index="0" speed="13.89" length="188.80" shape="507.20,195.20 696.00,195.20"/>
        <lane id="station-narrows_1" index="1" speed="13.89" length="188.80" shape="507.20,198.40 696.00,198.40"/>
    </edge>
    <edge id="station-ring_s" from="station" to="ring_s" priority="1">
        <lane id="station-ring_s_0" index="0" speed="13.89" length="166.95" shape="501.60,210.40 501.60,376.14,20.00"/>
    </edge>
    <edge id="station-school" from="station" to="school" priority="1">
        <lane id="station-school_0" index="0" speed="13.89" length="182.40" shape="498.40,189.60 498.40,7.20"/>
    </edge>
    <edge id="summit-church" from="summit" to="church" priority="1">
        <lane id="summit-church_0" index="0" speed="22.22" length="395.72" shape="248.40,800.00,68.00 248.40,407.20,20.00"/>
    </edge>
    <edge id="west-market" from="west" to="market" priority="3">
        <lane id="west-market_0" index="0" speed="13.89" length="242.80" shape="0.00,195.20 242.80,195.20"/>
        <lane id="west-market_1" index="1" speed="13.89" length="242.80" shape="0.00,198.40 242.80,198.40"/>
    </edge>

    <tlLogic id="market" type="static" programID="0" offset="0">
        <phase duration="42" state="rrrGGGgrrrGGGg"/>
        <phase duration="3"  state="rrryyyyrrryyyy"/>
        <phase duration="42" state="GGgrrrrGGgrrrr"/>
        <phase duration="3"  state="yyyrrrryyyrrrr"/>
    </tlLogic>
    <tlLogic id="station" type="actuated" programID="0" offset="0">
        <phase duration="42" state="rrrGGGgrrrGGGg" minDur="5" maxDur="50"/>
        <phase duration="3"  state="rrryyyyrrryyyy"/>
        <phase duration="42" state="GGgrrrrGGgrrrr" minDur="5" maxDur="50"/>
        <phase duration="3"  state="yyyrrrryyyrrrr"/>
    </tlLogic>

    <junction id="beach" type="dead_end" x="500.00" y="-150.00" incLanes="school-beach_0" intLanes="" shape="500.00,-150.00 496.80,-150.00 500.00,-150.00"/>
    <junction id="church" type="right_before_left" x="250.00" y="400.00" z="20.00" incLanes="summit-church_0 ring_w-church_0 market-church_0 orchard-church_0" intLanes=":church_0_0 :church_1_0 :church_2_0 :church_3_0 :church_4_0 :church_5_0 :church_6_0 :church_7_0 :church_8_0 :church_9_0 :church_10_0 :church_11_0" shape="246.80,407.20,20.00 253.20,407.20,20.00 253.64,404.98,20.00 254.20,404.20,20.00 254.98,403.64,20.00 255.98,403.31,20.00 257.20,403.20,20.00 257.20,396.80,20.00 254.98,396.36,20.00 254.20,395.80,20.00 253.64,395.02,20.00 253.31,394.02,20.00 253.20,392.80,20.00 246.80,392.80,20.00 246.36,395.02,20.00 245.80,395.80,20.00 245.02,396.36,20.00 244.02,396.69,20.00 242.80,396.80,20.00 242.80,403.20,20.00 245.02,403.64,20.00 245.80,404.20,20.00 246.36,404.98,20.00 246.69,405.98,20.00">
        <request index="0"  response="000000000000" foes="000100010000" cont="0"/>
        <request index="1"  response="111000000000" foes="111100110000" cont="0"/>
        <request index="2"  response="110011000000" foes="110111110000" cont="0"/>
        <request index="3"  response="000000000000" foes="100010000000" cont="0"/>
        <request index="4"  response="000000000111" foes="100110000111" cont="0"/>
        <request index="5"  response="011000000110" foes="111110000110" cont="0"/>
        <request index="6"  response="000000000000" foes="010000000100" cont="0"/>
        <request index="7"  response="000000111000" foes="110000111100" cont="0"/>
        <request index="8"  response="000000110111" foes="110000110111" cont="0"/>
        <request index="9"  response="000000000000" foes="000000100010" cont="0"/>
        <request index="10" response="000111000000" foes="000111100110" cont="0"/>
        <request index="11" response="000110111000" foes="000110111110" cont="0"/>
    </junction>
    <junction id="east" type="dead_end" x="900.00" y="200.00" incLanes="narrows-east_0" intLanes="" shape="900.00,200.00 900.00,196.80 900.00,200.00"/>
    <junction id="farm" type="dead_end" x="100.00" y="0.00" incLanes="mill-farm_0" intLanes="" shape="100.00,0.00 100.00,3.20 100.00,0.00"/>
    <junction id="forest" type="dead_end" x="500.00" y="570.00" z="20.00" incLanes="ring_n-forest_0" intLanes="" shape="500.00,570.00,20.00 503.20,570.00,20.00 500.00,570.00,20.00"/>
    <junction id="harbour" type="dead_end" x="650.00" y="0.00" incLanes="school-harbour_0" intLanes="" shape="650.00,0.00 650.00,-3.20 650.00,0.00"/>
    <junction id="market" type="traffic_light" x="250.00" y="200.00" incLanes="church-market_0 station-market_0 station-market_1 mill-market_0 west-market_0 west-market_1" intLanes=":market_0_0 :market_1_0 :market_14_0 :market_3_0 :market_4_0 :market_4_1 :market_15_0 :market_7_0 :market_8_0 :market_16_0 :market_10_0 :market_11_0 :market_11_1 :market_17_0" shape="246.80,210.40 253.20,210.40 253.64,208.18 254.20,207.40 254.98,206.84 255.98,206.51 257.20,206.40 257.20,193.60 254.98,193.16 254.20,192.60 253.64,191.82 253.31,190.82 253.20,189.60 246.80,189.60 246.36,191.82 245.80,192.60 245.02,193.16 244.02,193.49 242.80,193.60 242.80,206.40 245.02,206.84 245.80,207.40 246.36,208.18 246.69,209.18">
        <request index="0"  response="00000000110000" foes="00000000110000" cont="0"/>
        <request index="1"  response="11110001110000" foes="11111001110000" cont="0"/>
        <request index="2"  response="11100101110000" foes="11100101110000" cont="1"/>
        <request index="3"  response="00000000000000" foes="10000100000000" cont="0"/>
        <request index="4"  response="00000000000100" foes="10001100000111" cont="0"/>
        <request index="5"  response="00001000000100" foes="10001100000111" cont="0"/>
        <request index="6"  response="01111000000100" foes="01111100000110" cont="1"/>
        <request index="7"  response="01100000000000" foes="01100000000000" cont="0"/>
        <request index="8"  response="11100001111000" foes="11100001111100" cont="0"/>
        <request index="9"  response="11100001110010" foes="11100001110010" cont="1"/>
        <request index="10" response="00000000000000" foes="00000001000010" cont="0"/>
        <request index="11" response="00001000000000" foes="00001111000110" cont="0"/>
        <request index="12" response="00001000000100" foes="00001111000110" cont="0"/>
        <request index="13" response="00001000111100" foes="00001100111110" cont="1"/>
    </junction>
    <junction id="meadow" type="dead_end" x="250.00" y="-150.00" incLanes="mill-meadow_0" intLanes="" shape="250.00,-150.00 246.80,-150.00 250.00,-150.00"/>
    <junction id="mill" type="priority" x="250.00" y="0.00" incLanes="market-mill_0 school-mill_0 meadow-mill_0 farm-mill_0" intLanes=":mill_0_0 :mill_1_0 :mill_2_0 :mill_3_0 :mill_4_0 :mill_12_0 :mill_6_0 :mill_7_0 :mill_8_0 :mill_9_0 :mill_10_0 :mill_13_0" shape="246.80,7.20 253.20,7.20 253.64,4.98 254.20,4.20 254.98,3.64 255.98,3.31 257.20,3.20 257.20,-3.20 254.98,-3.64 254.20,-4.20 253.64,-4.98 253.31,-5.98 253.20,-7.20 246.80,-7.20 246.36,-4.98 245.80,-4.20 245.02,-3.64 244.02,-3.31 242.80,-3.20 242.80,3.20 245.02,3.64 245.80,4.20 246.36,4.98 246.69,5.98">
        <request index="0"  response="000000010000" foes="000100010000" cont="0"/>
        <request index="1"  response="111000110000" foes="111100110000" cont="0"/>
        <request index="2"  response="110111110000" foes="110111110000" cont="0"/>
        <request index="3"  response="000000000000" foes="100010000000" cont="0"/>
        <request index="4"  response="000000000000" foes="100110000111" cont="0"/>
        <request index="5"  response="011000000000" foes="111110000110" cont="1"/>
        <request index="6"  response="010000000000" foes="010000000100" cont="0"/>
        <request index="7"  response="110000111000" foes="110000111100" cont="0"/>
        <request index="8"  response="110000110011" foes="110000110111" cont="0"/>
        <request index="9"  response="000000000000" foes="000000100010" cont="0"/>
        <request index="10" response="000000000000" foes="000111100110" cont="0"/>
        <request index="11" response="000000111000" foes="000110111110" cont="1"/>
    </junction>
    <junction id="narrows" type="zipper" x="700.00" y="200.00" incLanes="east-narrows_0 station-narrows_0 station-narrows_1" intLanes=":narrows_0_0 :narrows_0_1 :narrows_2_0 :narrows_2_1" shape="704.00,203.20 704.00,196.80 700.97,195.97 699.03,194.43 697.79,193.84 696.00,193.60 696.00,206.40 699.03,205.57 700.97,204.03 702.21,203.44">
        <request index="0" response="0000" foes="0000" cont="0"/>
        <request index="1" response="0000" foes="0000" cont="0"/>
        <request index="2" response="1000" foes="1000" cont="0"/>
        <request index="3" response="0100" foes="0100" cont="0"/>
    </junction>
    <junction id="orchard" type="dead_end" x="100.00" y="400.00" z="20.00" incLanes="church-orchard_0" intLanes="" shape="100.00,400.00,20.00 100.00,403.20,20.00 100.00,400.00,20.00"/>
    <junction id="quarry" type="dead_end" x="680.00" y="400.00" z="20.00" incLanes="ring_e-quarry_0" intLanes="" shape="680.00,400.00,20.00 680.00,396.80,20.00 680.00,400.00,20.00"/>
    <junction id="ring_e" type="priority" x="520.00" y="400.00" z="20.00" incLanes="quarry-ring_e_0 ring_se_0" intLanes=":ring_e_0_0 :ring_e_1_0 :ring_e_2_0" shape="523.86,403.20,20.00 523.86,396.80,20.00 522.07,396.47,20.00 521.36,396.06,20.00 520.78,395.49,20.00 520.32,394.75,20.00 519.99,393.84,20.00 516.91,394.68,20.00 517.48,396.89,20.00 517.83,398.58,20.00 517.95,400.00,20.00 517.83,401.42,20.00 517.48,403.11,20.00 516.91,405.32,20.00 519.99,406.16,20.00 520.78,404.51,20.00 521.36,403.94,20.00 522.07,403.53,20.00 522.90,403.28,20.00">
        <request index="0" response="100" foes="100" cont="0"/>
        <request index="1" response="000" foes="000" cont="0"/>
        <request index="2" response="000" foes="001" cont="0"/>
    </junction>
    <junction id="ring_n" type="priority" x="500.00" y="420.00" z="20.00" incLanes="forest-ring_n_0 ring_en_0" intLanes=":ring_n_0_0 :ring_n_1_0 :ring_n_2_0" shape="496.80,423.86,20.00 503.20,423.86,20.00 503.53,422.07,20.00 503.94,421.36,20.00 504.51,420.78,20.00 505.25,420.32,20.00 506.16,419.99,20.00 505.32,416.91,20.00 503.11,417.48,20.00 501.42,417.83,20.00 500.00,417.95,20.00 498.58,417.83,20.00 496.89,417.48,20.00 494.68,416.91,20.00 493.84,419.99,20.00 495.49,420.78,20.00 496.06,421.36,20.00 496.47,422.07,20.00 496.72,422.90,20.00">
        <request index="0" response="100" foes="100" cont="0"/>
        <request index="1" response="000" foes="000" cont="0"/>
        <request index="2" response="000" foes="001" cont="0"/>
    </junction>
    <junction id="ring_s" type="priority" x="500.00" y="380.00" z="20.00" incLanes="station-ring_s_0 ring_ws_0" intLanes=":ring_s_0_0 :ring_s_1_0 :ring_s_2_0" shape="505.32,383.09,20.00 506.16,380.01,20.00 504.51,379.22,20.00 503.94,378.64,20.00 503.53,377.93,20.00 503.28,377.10,20.00 503.20,376.14,20.00 496.80,376.14,20.00 496.47,377.93,20.00 496.06,378.64,20.00 495.49,379.22,20.00 494.75,379.68,20.00 493.84,380.01,20.00 494.68,383.09,20.00 496.89,382.52,20.00 498.58,382.17,20.00 500.00,382.05,20.00 501.42,382.17,20.00 503.11,382.52,20.00">
        <request index="0" response="100" foes="100" cont="0"/>
        <request index="1" response="000" foes="000" cont="0"/>
        <request index="2" response="000" foes="001" cont="0"/>
    </junction>
    <junction id="ring_w" type="priority" x="480.00" y="400.00" z="20.00" incLanes="ring_nw_0 church-ring_w_0" intLanes=":ring_w_0_0 :ring_w_1_0 :ring_w_2_0" shape="480.01,406.16,20.00 483.09,405.32,20.00 482.52,403.11,20.00 482.17,401.42,20.00 482.05,400.00,20.00 482.17,398.58,20.00 482.52,396.89,20.00 483.09,394.68,20.00 480.01,393.84,20.00 479.22,395.49,20.00 478.64,396.06,20.00 477.93,396.47,20.00 477.10,396.72,20.00 476.14,396.80,20.00 476.14,403.20,20.00 477.93,403.53,20.00 478.64,403.94,20.00 479.22,404.51,20.00 479.68,405.25,20.00">
        <request index="0" response="000" foes="000" cont="0"/>
        <request index="1" response="000" foes="100" cont="0"/>
        <request index="2" response="010" foes="010" cont="0"/>
    </junction>
    <junction id="school" type="allway_stop" x="500.00" y="0.00" incLanes="station-school_0 harbour-school_0 beach-school_0 mill-school_0" intLanes=":school_0_0 :school_1_0 :school_2_0 :school_3_0 :school_4_0 :school_5_0 :school_6_0 :school_7_0 :school_8_0 :school_9_0 :school_10_0 :school_11_0" shape="496.80,7.20 503.20,7.20 503.64,4.98 504.20,4.20 504.98,3.64 505.98,3.31 507.20,3.20 507.20,-3.20 504.98,-3.64 504.20,-4.20 503.64,-4.98 503.31,-5.98 503.20,-7.20 496.80,-7.20 496.36,-4.98 495.80,-4.20 495.02,-3.64 494.02,-3.31 492.80,-3.20 492.80,3.20 495.02,3.64 495.80,4.20 496.36,4.98 496.69,5.98">
        <request index="0"  response="000100010000" foes="000100010000" cont="0"/>
        <request index="1"  response="111100110000" foes="111100110000" cont="0"/>
        <request index="2"  response="110011110000" foes="110111110000" cont="0"/>
        <request index="3"  response="100010000000" foes="100010000000" cont="0"/>
        <request index="4"  response="100110000111" foes="100110000111" cont="0"/>
        <request index="5"  response="111110000110" foes="111110000110" cont="0"/>
        <request index="6"  response="010000000100" foes="010000000100" cont="0"/>
        <request index="7"  response="110000111100" foes="110000111100" cont="0"/>
        <request index="8"  response="110000110111" foes="110000110111" cont="0"/>
        <request index="9"  response="000000100010" foes="000000100010" cont="0"/>
        <request index="10" response="000111100110" foes="000111100110" cont="0"/>
        <request index="11" response="000110011110" foes="000110111110" cont="0"/>
    </junction>
    <junction id="station" type="traffic_light" x="500.00" y="200.00" incLanes="ring_s-station_0 narrows-station_0 narrows-station_1 school-station_0 market-station_0 market-station_1" intLanes=":station_0_0 :station_1_0 :station_14_0 :station_3_0 :station_4_0 :station_4_1 :station_15_0 :station_7_0 :station_8_0 :station_16_0 :station_10_0 :station_11_0 :station_11_1 :station_17_0" shape="496.80,210.40 503.20,210.40 503.64,208.18 504.20,207.40 504.98,206.84 505.98,206.51 507.20,206.40 507.20,193.60 504.98,193.16 504.20,192.60 503.64,191.82 503.31,190.82 503.20,189.60 496.80,189.60 496.36,191.82 495.80,192.60 495.02,193.16 494.02,193.49 492.80,193.60 492.80,206.40 495.02,206.84 495.80,207.40 496.36,208.18 496.69,209.18">
        <request index="0"  response="00000000110000" foes="00000000110000" cont="0"/>
        <request index="1"  response="11110001110000" foes="11111001110000" cont="0"/>
        <request index="2"  response="11100101110000" foes="11100101110000" cont="1"/>
        <request index="3"  response="00000000000000" foes="10000100000000" cont="0"/>
        <request index="4"  response="00000000000100" foes="10001100000111" cont="0"/>
        <request index="5"  response="00001000000100" foes="10001100000111" cont="0"/>
        <request index="6"  response="01111000000100" foes="01111100000110" cont="1"/>
        <request index="7"  response="01100000000000" foes="01100000000000" cont="0"/>
        <request index="8"  response="11100001111000" foes="11100001111100" cont="0"/>
        <request index="9"  response="11100001110010" foes="11100001110010" cont="1"/>
        <request index="10" response="00000000000000" foes="00000001000010" cont="0"/>
        <request index="11" response="00001000000000" foes="00001111000110" cont="0"/>
        <request index="12" response="00001000000100" foes="00001111000110" cont="0"/>
        <request index="13" response="00001000111100" foes="00001100111110" cont="1"/>
    </junction>
    <junction id="summit" type="dead_end" x="250.00" y="800.00" z="68.00" incLanes="church-summit_0" intLanes="" shape="250.00,800.00,68.00 253.20,800.00,68.00 250.00,800.00,68.00"/>
    <junction id="west" type="dead_end" x="0.00" y="200.00" incLanes="market-west_0 market-west_1" intLanes="" shape="0.00,200.00 0.00,206.40 0.00,200.00"/>

    <junction id=":market_14_0" type="internal" x="249.06" y="204.89" incLanes=":market_2_0 mill-market_0" intLanes=":market_4_0 :market_4_1 :market_6_0 :market_7_0 :market_8_0 :market_11_0 :market_11_1 :market_13_0"/>
    <junction id=":market_15_0" type="internal" x="253.56" y="200.89" incLanes=":market_6_0 west-market_0 west-market_1" intLanes=":market_1_0 :market_2_0 :market_8_0 :market_9_0 :market_10_0 :market_11_0 :market_11_1"/>
    <junction id=":market_16_0" type="internal" x="250.94" y="195.11" incLanes=":market_9_0 church-market_0" intLanes=":market_0_0 :market_1_0 :market_4_0 :market_4_1 :market_6_0 :market_11_0 :market_11_1 :market_13_0"/>
    <junction id=":market_17_0" type="internal" x="246.44" y="199.11" incLanes=":market_13_0 station-market_0 station-market_1" intLanes=":market_1_0 :market_2_0 :market_3_0 :market_4_0 :market_4_1 :market_8_0 :market_9_0"/>
    <junction id=":mill_12_0" type="internal" x="253.20" y="0.96" incLanes=":mill_5_0 farm-mill_0" intLanes=":mill_1_0 :mill_2_0 :mill_7_0 :mill_8_0 :mill_9_0 :mill_10_0"/>
    <junction id=":mill_13_0" type="internal" x="246.80" y="-0.96" incLanes=":mill_11_0 school-mill_0" intLanes=":mill_1_0 :mill_2_0 :mill_3_0 :mill_4_0 :mill_7_0 :mill_8_0"/>
    <junction id=":station_14_0" type="internal" x="499.06" y="204.89" incLanes=":station_2_0 school-station_0" intLanes=":station_4_0 :station_4_1 :station_6_0 :station_7_0 :station_8_0 :station_11_0 :station_11_1 :station_13_0"/>
    <junction id=":station_15_0" type="internal" x="503.56" y="200.89" incLanes=":station_6_0 market-station_0 market-station_1" intLanes=":station_1_0 :station_2_0 :station_8_0 :station_9_0 :station_10_0 :station_11_0 :station_11_1"/>
    <junction id=":station_16_0" type="internal" x="500.94" y="195.11" incLanes=":station_9_0 ring_s-station_0" intLanes=":station_0_0 :station_1_0 :station_4_0 :station_4_1 :station_6_0 :station_11_0 :station_11_1 :station_13_0"/>
    <junction id=":station_17_0" type="internal" x="496.44" y="199.11" incLanes=":station_13_0 narrows-station_0 narrows-station_1" intLanes=":station_1_0 :station_2_0 :station_3_0 :station_4_0 :station_4_1 :station_8_0 :station_9_0"/>

    <connection from="beach-school" to="school-harbour" fromLane="0" toLane="0" via=":school_6_0" dir="r" state="w"/>
    <connection from="beach-school" to="school-station" fromLane="0" toLane="0" via=":school_7_0" dir="s" state="w"/>
    <connection from="beach-school" to="school-mill" fromLane="0" toLane="0" via=":school_8_0" dir="l" state="w"/>
    <connection from="church-market" to="market-west" fromLane="0" toLane="0" via=":market_0_0" tl="market" linkIndex="0" dir="r" state="o"/>
    <connection from="church-market" to="market-mill" fromLane="0" toLane="0" via=":market_1_0" tl="market" linkIndex="1" dir="s" state="o"/>
    <connection from="church-market" to="market-station" fromLane="0" toLane="1" via=":market_2_0" tl="market" linkIndex="2" dir="l" state="o"/>
    <connection from="church-ring_w" to="ring_ws" fromLane="0" toLane="0" via=":ring_w_2_0" dir="r" state="m" visibility="9.00"/>
    <connection from="east-narrows" to="narrows-station" fromLane="0" toLane="0" via=":narrows_0_0" dir="s" state="M"/>
    <connection from="east-narrows" to="narrows-station" fromLane="0" toLane="1" via=":narrows_0_1" dir="s" state="M"/>
    <connection from="farm-mill" to="mill-meadow" fromLane="0" toLane="0" via=":mill_9_0" dir="r" state="M"/>
    <connection from="farm-mill" to="mill-school" fromLane="0" toLane="0" via=":mill_10_0" dir="s" state="M"/>
    <connection from="farm-mill" to="mill-market" fromLane="0" toLane="0" via=":mill_11_0" dir="l" state="m"/>
    <connection from="forest-ring_n" to="ring_nw" fromLane="0" toLane="0" via=":ring_n_0_0" dir="r" state="m" visibility="9.00"/>
    <connection from="harbour-school" to="school-station" fromLane="0" toLane="0" via=":school_3_0" dir="r" state="w"/>
    <connection from="harbour-school" to="school-mill" fromLane="0" toLane="0" via=":school_4_0" dir="s" state="w"/>
    <connection from="harbour-school" to="school-beach" fromLane="0" toLane="0" via=":school_5_0" dir="l" state="w"/>
    <connection from="market-church" to="church-ring_w" fromLane="0" toLane="0" via=":church_6_0" dir="r" state="M"/>
    <connection from="market-church" to="church-summit" fromLane="0" toLane="0" via=":church_7_0" dir="s" state="="/>
    <connection from="market-church" to="church-orchard" fromLane="0" toLane="0" via=":church_8_0" dir="l" state="="/>
    <connection from="market-mill" to="mill-farm" fromLane="0" toLane="0" via=":mill_0_0" dir="r" state="m"/>
    <connection from="market-mill" to="mill-meadow" fromLane="0" toLane="0" via=":mill_1_0" dir="s" state="m"/>
    <connection from="market-mill" to="mill-school" fromLane="0" toLane="0" via=":mill_2_0" dir="l" state="m"/>
    <connection from="market-station" to="station-school" fromLane="0" toLane="0" via=":station_10_0" tl="station" linkIndex="10" dir="r" state="O"/>
    <connection from="market-station" to="station-narrows" fromLane="0" toLane="0" via=":station_11_0" tl="station" linkIndex="11" dir="s" state="O"/>
    <connection from="market-station" to="station-narrows" fromLane="1" toLane="1" via=":station_11_1" tl="station" linkIndex="12" dir="s" state="O"/>
    <connection from="market-station" to="station-ring_s" fromLane="1" toLane="0" via=":station_13_0" tl="station" linkIndex="13" dir="l" state="o"/>
    <connection from="meadow-mill" to="mill-school" fromLane="0" toLane="0" via=":mill_6_0" dir="r" state="m"/>
    <connection from="meadow-mill" to="mill-market" fromLane="0" toLane="0" via=":mill_7_0" dir="s" state="m"/>
    <connection from="meadow-mill" to="mill-farm" fromLane="0" toLane="0" via=":mill_8_0" dir="l" state="m"/>
    <connection from="mill-market" to="market-station" fromLane="0" toLane="0" via=":market_7_0" tl="market" linkIndex="7" dir="r" state="o"/>
    <connection from="mill-market" to="market-church" fromLane="0" toLane="0" via=":market_8_0" tl="market" linkIndex="8" dir="s" state="o"/>
    <connection from="mill-market" to="market-west" fromLane="0" toLane="1" via=":market_9_0" tl="market" linkIndex="9" dir="l" state="o"/>
    <connection from="mill-school" to="school-beach" fromLane="0" toLane="0" via=":school_9_0" dir="r" state="w"/>
    <connection from="mill-school" to="school-harbour" fromLane="0" toLane="0" via=":school_10_0" dir="s" state="w"/>
    <connection from="mill-school" to="school-station" fromLane="0" toLane="0" via=":school_11_0" dir="l" state="w"/>
    <connection from="narrows-station" to="station-ring_s" fromLane="0" toLane="0" via=":station_3_0" tl="station" linkIndex="3" dir="r" state="O"/>
    <connection from="narrows-station" to="station-market" fromLane="0" toLane="0" via=":station_4_0" tl="station" linkIndex="4" dir="s" state="O"/>
    <connection from="narrows-station" to="station-market" fromLane="1" toLane="1" via=":station_4_1" tl="station" linkIndex="5" dir="s" state="O"/>
    <connection from="narrows-station" to="station-school" fromLane="1" toLane="0" via=":station_6_0" tl="station" linkIndex="6" dir="l" state="o"/>
    <connection from="orchard-church" to="church-market" fromLane="0" toLane="0" via=":church_9_0" dir="r" state="M"/>
    <connection from="orchard-church" to="church-ring_w" fromLane="0" toLane="0" via=":church_10_0" dir="s" state="="/>
    <connection from="orchard-church" to="church-summit" fromLane="0" toLane="0" via=":church_11_0" dir="l" state="="/>
    <connection from="quarry-ring_e" to="ring_en" fromLane="0" toLane="0" via=":ring_e_0_0" dir="r" state="m" visibility="9.00"/>
    <connection from="ring_en" to="ring_n-forest" fromLane="0" toLane="0" via=":ring_n_1_0" dir="r" state="M"/>
    <connection from="ring_en" to="ring_nw" fromLane="0" toLane="0" via=":ring_n_2_0" dir="s" state="M"/>
    <connection from="ring_nw" to="ring_w-church" fromLane="0" toLane="0" via=":ring_w_0_0" dir="r" state="M"/>
    <connection from="ring_nw" to="ring_ws" fromLane="0" toLane="0" via=":ring_w_1_0" dir="s" state="M"/>
    <connection from="ring_s-station" to="station-market" fromLane="0" toLane="0" via=":station_0_0" tl="station" linkIndex="0" dir="r" state="o"/>
    <connection from="ring_s-station" to="station-school" fromLane="0" toLane="0" via=":station_1_0" tl="station" linkIndex="1" dir="s" state="o"/>
    <connection from="ring_s-station" to="station-narrows" fromLane="0" toLane="1" via=":station_2_0" tl="station" linkIndex="2" dir="l" state="o"/>
    <connection from="ring_se" to="ring_e-quarry" fromLane="0" toLane="0" via=":ring_e_1_0" dir="r" state="M"/>
    <connection from="ring_se" to="ring_en" fromLane="0" toLane="0" via=":ring_e_2_0" dir="s" state="M"/>
    <connection from="ring_w-church" to="church-summit" fromLane="0" toLane="0" via=":church_3_0" dir="r" state="M"/>
    <connection from="ring_w-church" to="church-orchard" fromLane="0" toLane="0" via=":church_4_0" dir="s" state="="/>
    <connection from="ring_w-church" to="church-market" fromLane="0" toLane="0" via=":church_5_0" dir="l" state="="/>
    <connection from="ring_ws" to="ring_s-station" fromLane="0" toLane="0" via=":ring_s_1_0" dir="r" state="M"/>
    <connection from="ring_ws" to="ring_se" fromLane="0" toLane="0" via=":ring_s_2_0" dir="s" state="M"/>
    <connection from="school-mill" to="mill-market" fromLane="0" toLane="0" via=":mill_3_0" dir="r" state="M"/>
    <connection from="school-mill" to="mill-farm" fromLane="0" toLane="0" via=":mill_4_0" dir="s" state="M"/>
    <connection from="school-mill" to="mill-meadow" fromLane="0" toLane="0" via=":mill_5_0" dir="l" state="m"/>
    <connection from="school-station" to="station-narrows" fromLane="0" toLane="0" via=":station_7_0" tl="station" linkIndex="7" dir="r" state="o"/>
    <connection from="school-station" to="station-ring_s" fromLane="0" toLane="0" via=":station_8_0" tl="station" linkIndex="8" dir="s" state="o"/>
    <connection from="school-station" to="station-market" fromLane="0" toLane="1" via=":station_9_0" tl="station" linkIndex="9" dir="l" state="o"/>
    <connection from="station-market" to="market-church" fromLane="0" toLane="0" via=":market_3_0" tl="market" linkIndex="3" dir="r" state="O"/>
    <connection from="station-market" to="market-west" fromLane="0" toLane="0" via=":market_4_0" tl="market" linkIndex="4" dir="s" state="O"/>
    <connection from="station-market" to="market-west" fromLane="1" toLane="1" via=":market_4_1" tl="market" linkIndex="5" dir="s" state="O"/>
    <connection from="station-market" to="market-mill" fromLane="1" toLane="0" via=":market_6_0" tl="market" linkIndex="6" dir="l" state="o"/>
    <connection from="station-narrows" to="narrows-east" fromLane="0" toLane="0" via=":narrows_2_0" dir="s" state="Z"/>
    <connection from="station-narrows" to="narrows-east" fromLane="1" toLane="0" via=":narrows_2_1" dir="s" state="Z"/>
    <connection from="station-ring_s" to="ring_se" fromLane="0" toLane="0" via=":ring_s_0_0" dir="r" state="m" visibility="9.00"/>
    <connection from="station-school" to="school-mill" fromLane="0" toLane="0" via=":school_0_0" dir="r" state="w"/>
    <connection from="station-school" to="school-beach" fromLane="0" toLane="0" via=":school_1_0" dir="s" state="w"/>
    <connection from="station-school" to="school-harbour" fromLane="0" toLane="0" via=":school_2_0" dir="l" state="w"/>
    <connection from="summit-church" to="church-orchard" fromLane="0" toLane="0" via=":church_0_0" dir="r" state="M"/>
    <connection from="summit-church" to="church-market" fromLane="0" toLane="0" via=":church_1_0" dir="s" state="="/>
    <connection from="summit-church" to="church-ring_w" fromLane="0" toLane="0" via=":church_2_0" dir="l" state="="/>
    <connection from="west-market" to="market-mill" fromLane="0" toLane="0" via=":market_10_0" tl="market" linkIndex="10" dir="r" state="O"/>
    <connection from="west-market" to="market-station" fromLane="0" toLane="0" via=":market_11_0" tl="market" linkIndex="11" dir="s" state="O"/>
    <connection from="west-market" to="market-station" fromLane="1" toLane="1" via=":market_11_1" tl="market" linkIndex="12" dir="s" state="O"/>
    <connection from="west-market" to="market-church" fromLane="1" toLane="0" via=":market_13_0" tl="market" linkIndex="13" dir="l" state="o"/>

    <connection from=":church_0" to="church-orchard" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":church_1" to="church-market" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":church_2" to="church-ring_w" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":church_3" to="church-summit" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":church_4" to="church-orchard" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":church_5" to="church-market" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":church_6" to="church-ring_w" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":church_7" to="church-summit" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":church_8" to="church-orchard" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":church_9" to="church-market" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":church_10" to="church-ring_w" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":church_11" to="church-summit" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":market_0" to="market-west" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":market_1" to="market-mill" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":market_2" to="market-station" fromLane="0" toLane="1" via=":market_14_0" dir="l" state="m"/>
    <connection from=":market_14" to="market-station" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":market_3" to="market-church" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":market_4" to="market-west" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":market_4" to="market-west" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":market_6" to="market-mill" fromLane="0" toLane="0" via=":market_15_0" dir="l" state="m"/>
    <connection from=":market_15" to="market-mill" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":market_7" to="market-station" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":market_8" to="market-church" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":market_9" to="market-west" fromLane="0" toLane="1" via=":market_16_0" dir="l" state="m"/>
    <connection from=":market_16" to="market-west" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":market_10" to="market-mill" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":market_11" to="market-station" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":market_11" to="market-station" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":market_13" to="market-church" fromLane="0" toLane="0" via=":market_17_0" dir="l" state="m"/>
    <connection from=":market_17" to="market-church" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":mill_0" to="mill-farm" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":mill_1" to="mill-meadow" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":mill_2" to="mill-school" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":mill_3" to="mill-market" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":mill_4" to="mill-farm" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":mill_5" to="mill-meadow" fromLane="0" toLane="0" via=":mill_12_0" dir="l" state="m"/>
    <connection from=":mill_12" to="mill-meadow" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":mill_6" to="mill-school" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":mill_7" to="mill-market" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":mill_8" to="mill-farm" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":mill_9" to="mill-meadow" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":mill_10" to="mill-school" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":mill_11" to="mill-market" fromLane="0" toLane="0" via=":mill_13_0" dir="l" state="m"/>
    <connection from=":mill_13" to="mill-market" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":narrows_0" to="narrows-station" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":narrows_0" to="narrows-station" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":narrows_2" to="narrows-east" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":narrows_2" to="narrows-east" fromLane="1" toLane="0" dir="s" state="M"/>
    <connection from=":ring_e_0" to="ring_en" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_e_1" to="ring_e-quarry" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_e_2" to="ring_en" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":ring_n_0" to="ring_nw" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_n_1" to="ring_n-forest" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_n_2" to="ring_nw" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":ring_s_0" to="ring_se" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_s_1" to="ring_s-station" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_s_2" to="ring_se" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":ring_w_0" to="ring_w-church" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":ring_w_1" to="ring_ws" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":ring_w_2" to="ring_ws" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":school_0" to="school-mill" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":school_1" to="school-beach" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":school_2" to="school-harbour" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":school_3" to="school-station" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":school_4" to="school-mill" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":school_5" to="school-beach" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":school_6" to="school-harbour" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":school_7" to="school-station" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":school_8" to="school-mill" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":school_9" to="school-beach" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":school_10" to="school-harbour" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":school_11" to="school-station" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":station_0" to="station-market" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":station_1" to="station-school" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":station_2" to="station-narrows" fromLane="0" toLane="1" via=":station_14_0" dir="l" state="m"/>
    <connection from=":station_14" to="station-narrows" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":station_3" to="station-ring_s" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":station_4" to="station-market" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":station_4" to="station-market" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":station_6" to="station-school" fromLane="0" toLane="0" via=":station_15_0" dir="l" state="m"/>
    <connection from=":station_15" to="station-school" fromLane="0" toLane="0" dir="l" state="M"/>
    <connection from=":station_7" to="station-narrows" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":station_8" to="station-ring_s" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":station_9" to="station-market" fromLane="0" toLane="1" via=":station_16_0" dir="l" state="m"/>
    <connection from=":station_16" to="station-market" fromLane="0" toLane="1" dir="l" state="M"/>
    <connection from=":station_10" to="station-school" fromLane="0" toLane="0" dir="r" state="M"/>
    <connection from=":station_11" to="station-narrows" fromLane="0" toLane="0" dir="s" state="M"/>
    <connection from=":station_11" to="station-narrows" fromLane="1" toLane="1" dir="s" state="M"/>
    <connection from=":station_13" to="station-ring_s" fromLane="0" toLane="0" via=":station_17_0" dir="l" state="m"/>
    <connection from=":station_17" to="station-ring_s" fromLane="0" toLane="0" dir="l" state="M"/>

    <roundabout nodes="ring_e ring_n ring_s ring_w" edges="ring_en ring_nw ring_se ring_ws"/>

</net>
