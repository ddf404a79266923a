#include "formats/picture/dot_writer.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace ibx {
namespace {

// Names are wider than tall, so a long tier is easier to read as a column.
constexpr size_t longest_row = 12;
// Past these, labels on the lines hide each other, and dot needs minutes to find a better order.
constexpr size_t most_labelled_bundles = 40, most_bundles_to_untangle = 1000;
// Past this, the lines run together and one cannot be followed by eye.
constexpr size_t most_legible_bundles = 150;

// In a quoted string Graphviz still expands backslash sequences and HTML entities.
std::string dot_text(std::string_view text) {
  std::string escaped;
  for (const char c : without_controls(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

std::string_view look_of(Sketch::Kind kind) {
  switch (kind) {
    case Sketch::Kind::host:
      return R"(style="filled,rounded", fillcolor="#f1f5f9")";
    case Sketch::Kind::hosts:
      return R"(shape=box3d, fillcolor="#f1f5f9")";
    case Sketch::Kind::router:
      return R"(shape=hexagon, fillcolor="#dcfce7")";
    case Sketch::Kind::director:
      return R"(shape=box3d, fillcolor="#bfdbfe", height=1)";
    case Sketch::Kind::silent:
      return R"(style="filled,dashed", fillcolor="#fee2e2", color="#dc2626")";
    case Sketch::Kind::switch_node:
      break;
  }
  return R"(fillcolor="#dbeafe")";
}

// The commonest rate is grey; each other one has a colour, which the caption explains.
class RateColours {
 public:
  explicit RateColours(const Sketch& sketch) {
    std::map<std::string, size_t> counts;
    for (const auto& bundle : sketch.bundles) {
      if (bundle.rate.known()) counts[to_string(bundle.rate)] += bundle.cables;
    }
    rates_.assign(counts.begin(), counts.end());
    std::ranges::stable_sort(rates_, std::greater(), &Count::second);
  }

  // So few links have it that it is worth a label as well as a colour.
  [[nodiscard]] bool is_rare(LinkRate rate) const { return rates_[place_of(rate)].second * 10 <= rates_[0].second; }
  [[nodiscard]] std::string_view of(LinkRate rate) const { return rate.known() ? colour(place_of(rate)) : "#dc2626"; }

  void write_caption(Output& out) const {
    for (size_t place = 0; place < rates_.size(); ++place) {
      out.print(R"({}<font color="{}">{} at {}</font>)", place == 0 ? "<br/>" : ", ", colour(place),
                count_of(rates_[place].second, "link"), rates_[place].first);
    }
  }

 private:
  using Count = std::pair<std::string, size_t>;

  static std::string_view colour(size_t place) {
    static constexpr std::string_view palette[] = {"#64748b", "#d97706", "#9333ea", "#0d9488", "#db2777", "#2563eb"};
    return palette[std::min(place, std::size(palette) - 1)];
  }

  [[nodiscard]] size_t place_of(LinkRate rate) const {
    return static_cast<size_t>(std::ranges::find(rates_, to_string(rate), &Count::first) - rates_.begin());
  }

  std::vector<Count> rates_;
};

bool joins_switches(const Sketch& sketch, const Sketch::Bundle& bundle) {
  const Sketch::Kind lower = sketch.boxes[bundle.lower].kind;
  return lower == Sketch::Kind::switch_node || lower == Sketch::Kind::director;
}

// How many cables most lines between switches stand for.
size_t usual_cable_count(const Sketch& sketch) {
  std::map<size_t, size_t> lines{{1, 0}};
  for (const auto& bundle : sketch.bundles) lines[bundle.cables] += joins_switches(sketch, bundle) ? 1 : 0;
  return std::ranges::max_element(lines, {}, [](const auto& entry) { return entry.second; })->first;
}

// All cables between this bundle's two boxes, whatever their rate.
size_t cables_beside(const Sketch& sketch, const Sketch::Bundle& bundle) {
  size_t count = 0;
  for (const auto& other : sketch.bundles) {
    if (other.upper == bundle.upper && other.lower == bundle.lower) count += other.cables;
  }
  return count;
}

// What the lines of one picture share.
struct LineStyle {
  RateColours colours;
  size_t usual_cables;
  bool in_columns;
};

std::vector<size_t> tier_sizes(const Sketch& sketch) {
  std::vector<size_t> sizes;
  for (size_t place = 0; place < sketch.boxes.size(); ++place) {
    if (place == 0 || sketch.boxes[place].tier != sketch.boxes[place - 1].tier) sizes.push_back(0);
    ++sizes.back();
  }
  return sizes;
}

void write_layout(Output& out, const Sketch& sketch, size_t longest_tier, const LineStyle& style) {
  const double gap = std::clamp(0.1 * static_cast<double>(longest_tier), 1.0, 12.0);
  out.print("  graph [rankdir={}, ranksep={:.1f}, nodesep=0.12, splines=line, outputorder=edgesfirst, pad=0.2];\n",
            style.in_columns ? "LR" : "TB", gap);
  if (sketch.bundles.size() > most_bundles_to_untangle) out.write("  graph [mclimit=0.1, nslimit=2];\n");
  out.write(R"(  graph [fontname="Helvetica", fontsize=12, labelloc=t, label=<InfiniBand fabric)");
  style.colours.write_caption(out);
  if (style.usual_cables > 1) out.print("<br/>Most lines between switches stand for {} cables", style.usual_cables);
  out.write(">];\n");
  out.write(R"(  node [shape=box, style=filled, color="#475569", fontname="Helvetica", fontsize=11, height=0.3];)");
  out.write("\n  edge [fontname=\"Helvetica\", fontsize=9];\n");
}

void write_tier(Output& out, const Sketch& sketch, size_t first, size_t count) {
  out.write("  {\n    rank=same;\n");
  for (size_t place = first; place < first + count; ++place) {
    const auto& box = sketch.boxes[place];
    out.print("    n{} [label=\"{}{}{}\", {}];\n", place, dot_text(box.title), box.detail.empty() ? "" : "\\n",
              dot_text(box.detail), look_of(box.kind));
  }
  out.write("  }\n");
}

// Gives a line's number of cables or its rate, but only where that differs from most lines.
std::string label_of(const Sketch& sketch, const Sketch::Bundle& bundle, const LineStyle& style) {
  if (sketch.bundles.size() > most_labelled_bundles) return {};
  std::vector<std::string> parts;
  const size_t usual = joins_switches(sketch, bundle) ? style.usual_cables : 1;
  if (sketch.boxes[bundle.lower].kind != Sketch::Kind::hosts && cables_beside(sketch, bundle) != usual) {
    parts.push_back(count_of(bundle.cables, "cable"));
  }
  if (style.colours.is_rare(bundle.rate)) parts.push_back(to_string(bundle.rate));
  return join(parts, ", ");
}

void write_bundle(Output& out, const Sketch& sketch, const Sketch::Bundle& bundle, const LineStyle& style) {
  const RateColours& colours = style.colours;
  out.print("  n{} -- n{} [color=\"{}\", penwidth={:.1f}", bundle.upper, bundle.lower, colours.of(bundle.rate),
            0.8 + 0.6 * std::log2(static_cast<double>(bundle.cables)));
  // Lines that aim at the middle of a box cross its neighbours.
  if (style.in_columns && sketch.boxes[bundle.upper].tier != sketch.boxes[bundle.lower].tier) {
    out.write(", tailport=e, headport=w");
  }
  if (!bundle.rate.known()) {
    out.write(", style=dashed];\n");
    return;
  }
  out.print(", tooltip=\"{} at {}\"", count_of(bundle.cables, "link"), to_string(bundle.rate));
  if (sketch.boxes[bundle.lower].kind == Sketch::Kind::hosts) out.write(", weight=100");
  const std::string label = label_of(sketch, bundle, style);
  // An xlabel leaves the layout alone, but between the boxes of one tier dot must make room.
  const bool is_level = sketch.boxes[bundle.upper].tier == sketch.boxes[bundle.lower].tier;
  if (!label.empty())
    out.print(R"(, {}="{}", fontcolor="{}")", is_level ? "label" : "xlabel", label, colours.of(bundle.rate));
  out.write("];\n");
}

}  // namespace

size_t count_switch_boxes(std::string_view picture) {
  return static_cast<size_t>(std::ranges::count_if(split(picture, '\n'), [](std::string_view line) {
    return line.find(look_of(Sketch::Kind::switch_node)) != std::string_view::npos ||
           line.find(look_of(Sketch::Kind::director)) != std::string_view::npos;
  }));
}

bool is_too_large_to_read(const Sketch& sketch) { return sketch.bundles.size() > most_legible_bundles; }

void write_dot(Output& out, const Sketch& sketch, std::string_view title) {
  const auto sizes = tier_sizes(sketch);
  const size_t longest_tier = sizes.empty() ? 0 : std::ranges::max(sizes);
  const LineStyle style{RateColours(sketch), usual_cable_count(sketch), longest_tier > longest_row};
  out.print("graph \"{}\" {{\n", dot_text(title));
  write_layout(out, sketch, longest_tier, style);
  size_t first = 0;
  for (const size_t count : sizes) {
    write_tier(out, sketch, first, count);
    first += count;
  }
  for (const auto& bundle : sketch.bundles) write_bundle(out, sketch, bundle, style);
  out.write("}\n");
}

}  // namespace ibx
