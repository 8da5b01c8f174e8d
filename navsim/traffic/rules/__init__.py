"""The traffic kernels: Krauss car following, gap acceptance, lane changing and insertion."""
