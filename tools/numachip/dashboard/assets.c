// SPDX-License-Identifier: GPL-2.0
#include "assets.h"

#define OURS "tools/numachip/dashboard/"

/* clang-format off */
#define MODULE(X, name) X(name##_js, "/" #name ".js", ASSET_MODULE, OURS #name ".js")
#define ASSETS(X) \
	X(index_html, "/", ASSET_PAGE, OURS "index.html") \
	X(dygraph_css, "/dygraph.css", ASSET_STYLE, DYGRAPHS "/dygraph.min.css") \
	X(style_css, "/style.css", ASSET_STYLE, OURS "style.css") \
	X(dygraph_js, "/dygraph.js", ASSET_SCRIPT, DYGRAPHS "/dygraph.min.js") \
	MODULE(X, dom) \
	MODULE(X, format) \
	MODULE(X, intervals) \
	MODULE(X, sums) \
	MODULE(X, embedded) \
	MODULE(X, remote) \
	MODULE(X, daemon) \
	MODULE(X, sources) \
	MODULE(X, view) \
	MODULE(X, picture) \
	MODULE(X, chart) \
	MODULE(X, timechart) \
	MODULE(X, lines) \
	MODULE(X, bars) \
	MODULE(X, heatmap) \
	MODULE(X, findings) \
	MODULE(X, lanes) \
	MODULE(X, table) \
	MODULE(X, charts) \
	MODULE(X, weights) \
	MODULE(X, grid) \
	MODULE(X, fetches) \
	MODULE(X, parts) \
	MODULE(X, cacheline) \
	MODULE(X, source) \
	MODULE(X, flame) \
	MODULE(X, profile) \
	MODULE(X, theme) \
	MODULE(X, header) \
	MODULE(X, app)
/* clang-format on */

#define EMBED(name, route, type, path)                                                          \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char(name)[] __attribute__((visibility("hidden")));
#define ENTRY(name, route, type, path) { route, type, name },

ASSETS(EMBED)

const struct asset assets[] = { ASSETS(ENTRY){ 0 } };
