// Which of $files (path, fingerprint; both hashed) were imported whole as they now are.
CYPHER 25
UNWIND $files AS file
MATCH (f:ImportedFile {ag_key: $owner + file.path}) WHERE f.fingerprint = file.fingerprint
RETURN file.path AS path
