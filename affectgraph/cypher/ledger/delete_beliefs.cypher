// Delete the beliefs in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (b:Belief {ag_key: $owner + id})
DETACH DELETE b
