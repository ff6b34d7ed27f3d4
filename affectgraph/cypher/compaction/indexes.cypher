// The statements that make the indexes, but for those that come by themselves. No parameters.
CYPHER 25
SHOW INDEXES YIELD createStatement, owningConstraint, type
WHERE owningConstraint IS NULL AND type <> 'LOOKUP'
RETURN createStatement
