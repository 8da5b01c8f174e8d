"""The actions of a scenario. Each reads its element, and sets itself going on the stage."""
