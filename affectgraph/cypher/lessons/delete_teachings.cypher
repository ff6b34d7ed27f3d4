// Delete the teachings in $ids.
CYPHER 25
UNWIND $ids AS id
MATCH (t:Teaching {ag_key: $owner + id})
DETACH DELETE t
