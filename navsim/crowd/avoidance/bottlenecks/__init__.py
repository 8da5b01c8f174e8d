"""Where vehicles converge: metering at goals and gaps, and new routes round jams."""
