// Which of $files were imported whole as they now are. Each is a hashed path and a hash.
CYPHER 25
UNWIND $files AS file
MATCH (f:ImportedFile {ag_key: $owner + file[0]}) WHERE f.fingerprint = file[1]
RETURN file[0] AS path
