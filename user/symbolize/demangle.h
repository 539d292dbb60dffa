/* C++ and Rust names as their authors wrote them, without parameters or hashes. */
#pragma once

/* A new string, or NULL if `name` is not mangled or would be absurdly long. */
char *demangle(const char *name);
