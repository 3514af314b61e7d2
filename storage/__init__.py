DATABASE = "paddyscan.db"
