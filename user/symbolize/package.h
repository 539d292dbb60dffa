/* Which package holds a file's debug symbols. */
#pragma once

/* A new string that says what to install or do for the names of the file at `path`. */
char *package_advice(const char *path);
