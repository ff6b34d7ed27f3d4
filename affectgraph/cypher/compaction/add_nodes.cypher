// Create the nodes in $rows (id, values, vectors) with the $labels. Returns their old and new ids.
CYPHER 25
UNWIND $rows AS row
CREATE (n:$($labels))
SET n = row.values
CALL (n, row) {
  UNWIND row.vectors AS vector
  CALL db.create.setNodeVectorProperty(n, vector[0], vector[1])
}
RETURN row.id AS old, elementId(n) AS new
