// Spends a fifth of a second in a method of a class template.
#include <ctime>

namespace geometry
{
template <typename Number> struct Circle {
	__attribute__((noinline)) void roll(Number turns) const
	{
		while (std::clock() < CLOCKS_PER_SEC / 5)
			for (Number i = 0; i < turns; i++)
				__asm__ volatile("");
	}
};
} // namespace geometry

int main(int argc, char **)
{
	geometry::Circle<long>().roll(200000L * argc);
	return 0;
}
