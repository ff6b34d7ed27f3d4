// Format 3 has no new index. Each user's memory converts itself when it is next used: see
// write/upgrade.py. No parameters.
CYPHER 25
RETURN 3;
