// Leave the tombstones in $marks, so that imports do not bring back what they stand for.
CYPHER 25
UNWIND $marks AS tombstone
MERGE (:Forgotten {ag_key: $owner + tombstone})
