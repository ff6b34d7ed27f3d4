// The statements that make the database's constraints. No parameters.
CYPHER 25
SHOW CONSTRAINTS YIELD createStatement
RETURN createStatement
