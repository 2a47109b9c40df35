// SPDX-License-Identifier: GPL-2.0
#include "assets.h"

#define EMBED(name, path)                                                 \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" \
		".byte 0\n.popsection");                                  \
	extern const char(name)[] __attribute__((visibility("hidden")))

#define OURS "tools/numachip/dashboard/"

EMBED(index_html, OURS "index.html");
EMBED(dygraph_css, DYGRAPHS "/dygraph.min.css");
EMBED(style_css, OURS "style.css");
EMBED(dygraph_js, DYGRAPHS "/dygraph.min.js");
EMBED(dom_js, OURS "dom.js");
EMBED(format_js, OURS "format.js");
EMBED(intervals_js, OURS "intervals.js");
EMBED(sums_js, OURS "sums.js");
EMBED(embedded_js, OURS "embedded.js");
EMBED(remote_js, OURS "remote.js");
EMBED(daemon_js, OURS "daemon.js");
EMBED(sources_js, OURS "sources.js");
EMBED(view_js, OURS "view.js");
EMBED(picture_js, OURS "picture.js");
EMBED(chart_js, OURS "chart.js");
EMBED(timechart_js, OURS "timechart.js");
EMBED(lines_js, OURS "lines.js");
EMBED(bars_js, OURS "bars.js");
EMBED(heatmap_js, OURS "heatmap.js");
EMBED(findings_js, OURS "findings.js");
EMBED(lanes_js, OURS "lanes.js");
EMBED(table_js, OURS "table.js");
EMBED(charts_js, OURS "charts.js");
EMBED(header_js, OURS "header.js");
EMBED(app_js, OURS "app.js");

const struct asset assets[] = {
	{ "/", ASSET_PAGE, index_html },
	{ "/dygraph.css", ASSET_STYLE, dygraph_css },
	{ "/style.css", ASSET_STYLE, style_css },
	{ "/dygraph.js", ASSET_SCRIPT, dygraph_js },
	{ "/dom.js", ASSET_MODULE, dom_js },
	{ "/format.js", ASSET_MODULE, format_js },
	{ "/intervals.js", ASSET_MODULE, intervals_js },
	{ "/sums.js", ASSET_MODULE, sums_js },
	{ "/embedded.js", ASSET_MODULE, embedded_js },
	{ "/remote.js", ASSET_MODULE, remote_js },
	{ "/daemon.js", ASSET_MODULE, daemon_js },
	{ "/sources.js", ASSET_MODULE, sources_js },
	{ "/view.js", ASSET_MODULE, view_js },
	{ "/picture.js", ASSET_MODULE, picture_js },
	{ "/chart.js", ASSET_MODULE, chart_js },
	{ "/timechart.js", ASSET_MODULE, timechart_js },
	{ "/lines.js", ASSET_MODULE, lines_js },
	{ "/bars.js", ASSET_MODULE, bars_js },
	{ "/heatmap.js", ASSET_MODULE, heatmap_js },
	{ "/findings.js", ASSET_MODULE, findings_js },
	{ "/lanes.js", ASSET_MODULE, lanes_js },
	{ "/table.js", ASSET_MODULE, table_js },
	{ "/charts.js", ASSET_MODULE, charts_js },
	{ "/header.js", ASSET_MODULE, header_js },
	{ "/app.js", ASSET_MODULE, app_js },
	{ 0 },
};
