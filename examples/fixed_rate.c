// Swings up a pendulum that lives in another process, at the task's own rate:
//
//     prudent run examples/swing.yaml --out swing
//     fixed_rate swing/controller.npz [SECONDS]
//
// The rig keeps moving whether or not the controller answers, and its drive is weaker than the task
// says. A socket stands in for the serial line or field bus of a real one.
#ifndef _GNU_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <prudent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    enum { READ_SENSORS, SET_TORQUE } kind;
    double torque;
} Request;

typedef struct {
    double state[2]; // the angle from upright, and its rate
    double torque;   // what the drive last accepted
} Reading;

static const double STRONGEST_TORQUE = 1.9, WATCHDOG_SECONDS = 0.2;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Before each request the rig catches up with the clock. Like any rig should, it cuts the drive by
// itself if commands stop coming.
static void be_the_rig(int line) {
    const double step = 1e-4;
    Reading rig = {{3, 0}, 0};
    double time = now(), commanded = time;
    for (Request request; recv(line, &request, sizeof request, 0) == sizeof request;) {
        for (double until = now(); time < until;) {
            rig.torque = time - commanded < WATCHDOG_SECONDS ? rig.torque : 0;
            rig.state[1] += step * (15 * sin(rig.state[0]) + 3 * rig.torque - 0.1 * rig.state[1]);
            rig.state[0] += step * rig.state[1];
            time += step;
        }
        if (request.kind == READ_SENSORS) {
            send(line, &rig, sizeof rig, MSG_NOSIGNAL);
        } else {
            rig.torque = fmin(fmax(request.torque, -STRONGEST_TORQUE), STRONGEST_TORQUE);
            commanded = time;
        }
    }
}

// False if the rig does not answer in time. Answers that came too late before are dropped first.
static bool read_rig(int line, double patience, Reading *reading) {
    struct pollfd answer = {line, POLLIN, 0};
    while (poll(&answer, 1, 0) > 0 && recv(line, reading, sizeof *reading, 0) > 0)
        continue;
    send(line, &(Request){READ_SENSORS, 0}, sizeof(Request), MSG_NOSIGNAL);
    return poll(&answer, 1, (int)ceil(1e3 * patience)) > 0 &&
           recv(line, reading, sizeof *reading, 0) == sizeof *reading;
}

// Sleeping until a time, and not for one, keeps the rate from drifting.
static void sleep_until(double time) {
    struct timespec until = {(time_t)time, (long)(1e9 * (time - floor(time)))};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

static void control(prudent_controller *controller, int line, double seconds) {
    double period = prudent_controller_period(controller), began = now(), slowest = 0;
    long ticks = lround(seconds / period), missed = 0;
    for (long tick = 0; tick <= ticks; tick++) {
        double due = began + (double)tick * period, torque = 0;
        sleep_until(due);

        // A tick that is already over is not made up for, but the controller must count it.
        Reading reading = {{NAN, NAN}, NAN};
        bool fresh = now() < due + period / 2 && read_rig(line, period / 4, &reading);
        if (fresh)
            prudent_controller_applied(controller, &reading.torque);
        prudent_decision decision =
            prudent_controller_act(controller, fresh ? reading.state : NULL, &torque);
        send(line, &(Request){SET_TORQUE, torque}, sizeof(Request), MSG_NOSIGNAL);

        missed += !fresh;
        slowest = fmax(slowest, now() - due);
        if (tick % 10 == 0)
            printf("%5.2f s  angle %6.3f  torque %6.3f  %s\n", due - began,
                   atan2(sin(reading.state[0]), cos(reading.state[0])), torque,
                   prudent_outcome_name(decision.outcome));
    }
    printf("%ld ticks missed; the latest command left %.2f ms after its tick\n", missed,
           1e3 * slowest);
}

int main(int count, char **words) {
    double seconds = count == 3 ? strtod(words[2], NULL) : 6;
    prudent_controller *controller = NULL;
    prudent_error error = {.message = "usage: fixed_rate CONTROLLER [SECONDS], with a controller "
                                      "made from examples/swing.yaml"};
    if (count < 2 || count > 3 || !(seconds > 0 && seconds < 1e6) ||
        prudent_controller_load(words[1], NULL, &controller, &error) ||
        prudent_controller_states(controller) != 2 || prudent_controller_actions(controller) != 1) {
        fprintf(stderr, "%s\n", error.message);
        prudent_controller_free(controller);
        return 1;
    }

    int ends[2];
    pid_t rig = socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 ? fork() : -1;
    if (rig < 0) {
        perror("cannot start the rig");
    } else if (rig == 0) {
        close(ends[0]);
        be_the_rig(ends[1]);
    } else {
        close(ends[1]);
        control(controller, ends[0], seconds);
        close(ends[0]);
        waitpid(rig, NULL, 0);
    }
    prudent_controller_free(controller);
    return rig < 0;
}
