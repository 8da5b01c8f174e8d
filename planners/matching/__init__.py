"""Map matching: the roads along which a log of positions was driven."""
