// The JSON reader keeps digits, and otherwise agrees with the library that it wraps.
#include "testbench/io/json.h"

#include <nlohmann/json.hpp>
#include <random>

#include "tests/testbench/io/file_test.h"

namespace ktsim {
namespace {

nlohmann::json to_library(const JsonValue& value) {
  using Kind = JsonValue::Kind;
  if (value.kind == Kind::kString) return value.text;
  if (value.kind != Kind::kArray && value.kind != Kind::kObject) {
    return nlohmann::json::parse(value.text);
  }
  auto json = value.kind == Kind::kArray ? nlohmann::json::array() : nlohmann::json::object();
  for (const JsonValue& child : value.children) {
    (value.kind == Kind::kArray ? json[json.size()] : json[child.key]) = to_library(child);
  }
  return json;
}

TEST(Json, KeepsEveryNumberAsWritten) {
  const std::vector<std::string> numbers{
      "0", "7", std::string(300, '9'), "-12", "120.250", "1e10", "25E+11", "0.5e-12"};
  std::string text = "[";
  for (const std::string& number : numbers) text += number + ",";
  text.back() = ']';
  const JsonValue json = parse_json(text);
  ASSERT_EQ(json.children.size(), numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) EXPECT_EQ(json.children[i].text, numbers[i]);
}

TEST(Json, AgreesWithTheLibraryOnDamagedText) {
  const std::string sound =
      R"({"a 12": [10, 0, -305, 4.25e11, "x\"12\\", 678], "b": [true, null]})";
  const std::string_view alphabet = "0019-+.eE\"\\,: []{}";
  std::mt19937 random(1);
  int accepted = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = sound;
    for (int edit = 0; edit <= trial % 2; ++edit) {
      const std::size_t at = random() % text.size();
      const std::size_t removed = random() % 2;
      text.replace(at, removed, 1, alphabet[random() % alphabet.size()]);
    }
    if (nlohmann::json::accept(text)) {
      ++accepted;
      ASSERT_EQ(to_library(parse_json(text)), nlohmann::json::parse(text)) << text;
    } else {
      ASSERT_THROW(parse_json(text), InputError) << text;
    }
  }
  EXPECT_GT(accepted, 200);
}

TEST(Json, ASyntaxErrorHasItsTruePosition) {
  EXPECT_THAT([] { parse_json("[1,\n 1234567890, x]"); },
              refuses_with("line 2, column 14: invalid literal 'x'"));
  EXPECT_THAT([] { parse_json("[1, NaN]"); }, refuses_with("invalid literal 'NaN'"));
  EXPECT_THAT([] { parse_json("[nul, 1]"); }, refuses_with("invalid literal 'nul'"));
  EXPECT_THAT([] { parse_json("["); }, refuses_with("unexpected end of input"));
  EXPECT_THAT([] { parse_json(" \r\n"); }, refuses_with("it is empty"));
  EXPECT_THAT([] { parse_json(std::string_view("{}\0{}", 5)); }, refuses_with("byte 2 is a NUL"));
}

TEST(Json, LimitsDepth) {
  const auto nested = [](std::size_t n) { return std::string(n, '[') + std::string(n, ']'); };
  EXPECT_EQ(parse_json(nested(kMaxJsonDepth)).children.size(), 1U);
  EXPECT_THAT([&] { parse_json(nested(100000)); }, refuses_with("nested more than 64 deep"));
}

TEST(Json, StreamedElementsDoNotCountTowardsTheLimitOnValues) {
  std::string text = R"({"list": [)";
  for (std::size_t i = 0; i < kMaxJsonValues; ++i) text += "0,";
  text += R"(0], "other": {"list": [5]}})";
  EXPECT_THAT([&] { parse_json(text); }, refuses_with("more than 1048576 JSON values"));

  std::size_t seen = 0;
  const JsonValue json =
      parse_json(text, {"list", "item", [&](const JsonValue&, std::size_t i) { seen = i + 1; }});
  EXPECT_EQ(seen, kMaxJsonValues + 1);
  EXPECT_TRUE(json.at("list").children.empty());
  EXPECT_EQ(json.at("other").at("list").children.size(), 1U);
}

}  // namespace
}  // namespace ktsim
