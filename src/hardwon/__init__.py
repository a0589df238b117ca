"""Never tell your agent twice."""
