"""The compiled search: ruin and recreate, over tours whose charging is planned as they change."""
