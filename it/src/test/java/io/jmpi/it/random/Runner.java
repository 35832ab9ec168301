package io.jmpi.it.random;

import static io.jmpi.it.random.Checker.require;

import io.jmpi.Communicator;
import io.jmpi.Mpi;
import io.jmpi.it.random.Program.CommunicatorKind;
import io.jmpi.it.random.Program.Round;
import io.jmpi.it.random.Program.Task;
import io.jmpi.it.random.Program.ThreadKind;
import java.util.ArrayList;
import java.util.List;

/** Runs programs on one rank. It makes each task's communicator and thread, and leaves the step to another class. */
final class Runner implements AutoCloseable {
    private final Mpi mpi;
    private final Comm world;
    private final int rank;

    /** Only for the barriers around rounds. */
    private final Communicator control;

    private final Supervisor supervisor;

    /** Some of a rank's work. */
    interface Part {
        void run() throws InterruptedException;
    }

    Runner(Mpi mpi, Comm world, Supervisor supervisor) {
        this.mpi = mpi;
        this.world = world;
        this.rank = mpi.world().rank();
        this.control = mpi.world().dup();
        this.supervisor = supervisor;
    }

    void run(Program program) {
        for (int index = 0; index < program.rounds().size(); index++) {
            Round round = program.rounds().get(index);
            supervisor.enter(program, index);
            supervisor.guard("between tasks", round, () -> run(round));
        }
    }

    @Override
    public void close() {
        control.close();
    }

    private void run(Round round) throws InterruptedException {
        List<Comm> comms = new ArrayList<>();
        for (Task task : round.tasks()) {
            int position = task.members().indexOf(rank);
            comms.add(
                    switch (task.communicator()) {
                        case WORLD -> world;
                        case DUP -> world.dup();
                        case SPLIT -> world.split(position < 0 ? 1 : 0, position);
                    });
        }
        List<Checker> checkers =
                round.tasks().stream().map(_ -> new Checker(mpi)).toList();
        List<Thread> threads = new ArrayList<>();
        // Only the first task can be on the main thread, so it starts last.
        for (int index = comms.size() - 1; index >= 0; index--) {
            Task task = round.tasks().get(index);
            Comm comm = comms.get(index);
            Checker checker = checkers.get(index);
            if (task.members().contains(rank)) {
                start(task.thread(), task, () -> run(task, comm, checker), threads);
            }
        }
        join(threads);
        control.barrier();
        for (int index = 0; index < comms.size(); index++) {
            supervisor.guard("after its task", round.tasks().get(index), checkers.get(index)::checkUntouched);
            checkers.get(index).close();
            if (round.tasks().get(index).communicator() != CommunicatorKind.WORLD) {
                comms.get(index).free();
            }
        }
    }

    private void run(Task task, Comm comm, Checker checker) throws InterruptedException {
        int position = task.members().indexOf(rank);
        for (int pass = 0; pass < task.passes(); pass++) {
            checker.beginPass(task.step(), pass);
            switch (task.step()) {
                case Step.Messages step -> new StepRunner(comm, position, checker).run(step);
                case Step.Collectives step -> new StepRunner(comm, position, checker).run(step);
                case Step.Epoch step -> new EpochRunner(comm, position, checker, step).run();
                case Step.FaultyCollective step ->
                    new FaultyCollectiveRunner(comm, position, checker, step.call(), step.fault()).run();
                case Step.FaultyMessage step -> {
                    List<Part> parts = new FaultyMessageRunner(comm, checker, step).partsOf(position);
                    List<Thread> threads = new ArrayList<>();
                    for (int index = parts.size() - 1; index >= 0; index--) {
                        start(index == 0 ? ThreadKind.MAIN : ThreadKind.PLATFORM, task, parts.get(index), threads);
                    }
                    join(threads);
                }
            }
        }
    }

    /** Runs a part on this thread, or starts a thread for it and adds that to the list. */
    private void start(ThreadKind kind, Task task, Part part, List<Thread> threads) {
        Runnable guarded = () -> supervisor.guard("in a task", task, () -> {
            part.run();
            require(!Thread.interrupted(), "a call left an interrupt behind");
        });
        switch (kind) {
            case MAIN -> guarded.run();
            case PLATFORM -> threads.add(Thread.ofPlatform().daemon().start(guarded));
            case VIRTUAL -> threads.add(Thread.ofVirtual().start(guarded));
        }
    }

    private static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
