// The few shapes that ktsim's pictures are made of.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ktsim {

/// Markup becomes text, and what XML cannot hold becomes `?`.
std::string xml_escaped(std::string_view text);

/// Round numbers from 0 up to `last`, at most `most` steps apart from end to end.
std::vector<std::int64_t> round_ticks(std::int64_t last, int most);

/// A picture in the making. A `style` is SVG attributes, and never a user's text.
class Svg {
 public:
  static constexpr std::string_view kTitle = R"(font-size="16" font-weight="bold")";
  static constexpr std::string_view kCentred = R"(text-anchor="middle")";
  static constexpr std::string_view kRightAligned = R"(text-anchor="end")";
  static constexpr std::string_view kFaint = R"(fill="#666")";
  static constexpr std::string_view kAxis = R"(stroke="#888" fill="none")";
  static constexpr std::string_view kGrid = R"(stroke="#e4e4e4")";

  /// A generous guess, since the viewer picks the font.
  static double text_width(std::string_view text) { return 7.2 * static_cast<double>(text.size()); }

  void text(double x, double y, std::string_view text, std::string_view style = {});
  void line(double x1, double y1, double x2, double y2, std::string_view style);
  void rectangle(double x, double y, double width, double height, std::string_view style);
  /// A viewer shows `tip` under the pointer.
  void circle(double x, double y, double radius, std::string_view style, std::string_view tip = {});
  void path(std::string_view data, std::string_view style, std::string_view tip = {});

  [[nodiscard]] std::string document(double width, double height) const;

 private:
  std::string body_;
};

}  // namespace ktsim
