// Moves and weighs the bodies in a vector. -DEDITED splits them; -DCOOKIE has new[] make them.
#include <cstdio>
#include <vector>

#include "common.h"

enum { BODIES = 10000 * SCALE, STEPS = 30 };

#ifdef EDITED
struct Motion { double x, speed; };
struct Rest { long id; double charge; };
struct Label { char label[24]; };
std::vector<Motion> bodies(BODIES);
std::vector<double> masses(BODIES);
std::vector<Rest> rest(BODIES);
std::vector<Label> labels(BODIES);
#define MASS(i) masses[i]
#else
#ifdef COOKIE
struct Thing { long id; double x; ~Thing() {} };
#else
struct Thing { long id; double x; };
#endif
struct Body : Thing { double charge, speed; char label[24]; double mass; };
#ifdef COOKIE
Body *bodies = new Body[BODIES]();
#else
std::vector<Body> bodies(BODIES);
#endif
#define MASS(i) bodies[i].mass
#endif

__attribute__((noipa)) static void move()
{
    for (int i = 0; i < BODIES; i++)
        bodies[i].x += bodies[i].speed;
}

__attribute__((noipa)) static double weigh()
{
    double sum = 0;
    for (int i = 0; i < BODIES; i++)
        sum += MASS(i);
    return sum;
}

int main()
{
    double sum = 0;
    for (int step = 0; step < STEPS; step++) {
        move();
        sum += weigh();
    }
    std::printf("%g\n", sum);
}
