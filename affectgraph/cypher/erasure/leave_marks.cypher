// Leave the hashed $marks, so that imports do not bring back what they stand for.
CYPHER 25
UNWIND $marks AS mark
MERGE (:Forgotten {ag_key: $owner + mark})
