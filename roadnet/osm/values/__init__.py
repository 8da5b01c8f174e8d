"""The grammar of OpenStreetMap's values: amounts, conditions, speeds and surfaces."""
