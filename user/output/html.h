/* The self-contained page, whose sources are in page/. */
#pragma once

#include "output/view.h"

/* With a NULL view, the page asks the agent that served it for its data. */
void html_write(const struct view *view, FILE *stream);
/* The data alone, as JSON. page/types.d.ts describes it. */
void html_write_data(const struct view *view, FILE *stream);
