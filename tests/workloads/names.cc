// Templates, lambdas and inlined calls, for names and lines.
#include "work.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shop
{
static inline __attribute__((always_inline)) void inner_step()
{
    SPIN(200000); // the hot line
}

static inline __attribute__((always_inline)) void outer_step()
{
    inner_step();
}

template <typename Item> struct Basket {
    std::map<std::string, std::vector<Item>> items;

    FRAME void weigh(int seed)
    {
        std::vector<Item> &list = items[std::to_string(seed % 7)];
        list.push_back(static_cast<Item>(seed));
        std::stable_sort(list.begin(), list.end(), [](Item a, Item b) { return a > b; });
        if (list.size() > 20)
            items.erase(items.begin());
        outer_step();
    }
};
} // namespace shop

FRAME int main(int argc, char **)
{
    shop::Basket<int> counted;
    shop::Basket<double> weighed;
    FOR_MS(300)
    counted.weigh(argc++);
    weighed.weigh(argc);
}
