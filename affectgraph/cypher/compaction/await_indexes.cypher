// Wait until every index is online. No parameters.
CYPHER 25
CALL db.awaitIndexes(86400)
