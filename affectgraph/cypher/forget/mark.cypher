// Leave the hashed $markers, so that imports do not bring their scenarios back.
CYPHER 25
UNWIND $markers AS key
MERGE (:Forgotten {ag_key: key})
