/* The Mixing method with momentum (Wang, Chang and Kolter; Kim and others) for the Max-Cut SDP. */
#include <math.h>

enum { RANK = 24 };

/* Moves each unit vector against the weighted sum of its neighbours, `sweeps` times over. */
void mix(int n, const int *starts, const int *neighbours, const float *weights, float (*vectors)[RANK],
         int sweeps, float momentum) {
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int i = 0; i < n; i++) {
            float pull[RANK] = {0}, square = 0;
            for (int edge = starts[i]; edge < starts[i + 1]; edge++)
                for (int k = 0; k < RANK; k++) pull[k] -= weights[edge] * vectors[neighbours[edge]][k];
            for (int k = 0; k < RANK; k++) square += pull[k] * pull[k];
            if (square == 0) continue;
            float scale = (1 + momentum) / sqrtf(square);
            square = 0;
            for (int k = 0; k < RANK; k++) {
                pull[k] = scale * pull[k] - momentum * vectors[i][k];
                square += pull[k] * pull[k];
            }
            scale = 1 / sqrtf(square);
            for (int k = 0; k < RANK; k++) vectors[i][k] = scale * pull[k];
        }
}
