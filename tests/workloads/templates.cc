// Keeps a compiler busy for some seconds.
#include <regex>

bool matches(const std::string &text, const std::wstring &wide)
{
    return std::regex_search(text, std::regex(text)) && std::regex_match(wide, std::wregex(wide));
}
