#pragma once

namespace tecido {

/// Within its scope, SIGINT, SIGTERM and SIGUSR1 are noted and do not end the program. A SIGINT more
/// than a second after the first signal does.
class InterruptionWatch {
public:
    InterruptionWatch();
    ~InterruptionWatch();
    InterruptionWatch(const InterruptionWatch&) = delete;
    InterruptionWatch& operator=(const InterruptionWatch&) = delete;
};

/// Whether one has come since the outermost watch began.
bool is_interrupted();

}  // namespace tecido
