// The teachings in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (t:Teaching {ag_key: $owner + id})
RETURN collect(properties(t)) AS teachings
