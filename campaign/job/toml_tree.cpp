// toml++ 3.3 asserts on some malformed input that it would go on to report properly, and with
// NDEBUG it lets the compiler assume that there is none.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_MAX_NESTED_VALUES 8
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <vector>

// After the C++ library, whose streams have a member that error.h's macro `fail` would replace.
#include "campaign/job/toml_tree.h"

extern "C" {
#include "common/memory.h"
}

namespace {

constexpr int max_depth = 16;
constexpr int max_dots_on_a_line = 1000;

[[noreturn]] void refuse(const char *cause, toml::source_index line) {
    throw toml::parse_error(cause, toml::source_position{line, 1});
}

// toml++ recurses once for each part of a dotted key, without a limit. A key lies on one line.
void check_dots(std::string_view text) {
    toml::source_index line = 1;
    int dots = 0;
    for (char character : text) {
        if (character == '\n') {
            line++;
            dots = 0;
        } else if (character == '.' && ++dots > max_dots_on_a_line) {
            refuse("more than 1000 dots on one line: a key is nested too deeply, or a list needs "
                   "line breaks",
                   line);
        }
    }
}

char *copy_text(std::string_view text, toml::source_index line) {
    if (text.find('\0') != std::string_view::npos) {
        refuse("a string holds a NUL character", line);
    }
    auto *copy = static_cast<char *>(allocate(text.size() + 1, 1));
    text.copy(copy, text.size());
    return copy;
}

using child = std::pair<std::string_view, const toml::node *>;

std::vector<child> children_of(const toml::node &from, std::string_view key) {
    std::vector<child> children;
    if (const auto *table = from.as_table()) {
        for (const auto &[name, value] : *table) {
            children.emplace_back(name.str(), &value);
        }
        std::stable_sort(children.begin(), children.end(), [](const child &a, const child &b) {
            return a.second->source().begin < b.second->source().begin;
        });
    } else if (const auto *list = from.as_array()) {
        for (const auto &item : *list) {
            children.emplace_back(key.substr(0, 256), &item);
        }
    }
    return children;
}

void convert(const toml::node &from, std::string_view key, int depth, node &to) {
    to.line = from.source().begin.line;
    to.key = copy_text(key, to.line);
    if (depth > max_depth) {
        refuse("nested too deeply", to.line);
    }
    if (const auto *text = from.as_string()) {
        to.type = NODE_STRING;
        to.text = copy_text(text->get(), to.line);
    } else if (const auto *integer = from.as_integer()) {
        to.type = NODE_INTEGER;
        to.integer = integer->get();
    } else if (const auto *real = from.as_floating_point()) {
        to.type = NODE_REAL;
        to.real = real->get();
    } else if (const auto *boolean = from.as_boolean()) {
        to.type = NODE_BOOLEAN;
        to.integer = boolean->get();
    } else if (from.is_value()) {
        to.type = NODE_DATE;
    } else {
        to.type = from.is_table() ? NODE_TABLE : NODE_LIST;
        std::vector<child> children = children_of(from, key);
        to.children = static_cast<node *>(allocate(children.size(), sizeof(node)));
        for (const auto &[name, value] : children) {
            convert(*value, name, depth + 1, to.children[to.count++]);
        }
    }
}

} // namespace

bool toml_tree_parse(const char *text, size_t size, node *root, unsigned *line, error *error) {
    *root = node{};
    try {
        check_dots({text, size});
        convert(toml::parse(std::string_view(text, size)), "", 0, *root);
        return true;
    } catch (const toml::parse_error &failure) {
        *line = failure.source().begin.line;
        return fail(error, "%s", failure.what());
    }
}

void toml_tree_free(node *root) {
    for (size_t i = 0; i < root->count; i++) {
        toml_tree_free(&root->children[i]);
    }
    free(root->children);
    free(root->key);
    free(root->text);
}
