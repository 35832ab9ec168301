package io.jmpi.it.random;

import io.jmpi.it.random.Injector.Result;
import io.jmpi.it.random.Step.Collective;

/**
 * Carries out one rank's part in a collective that a fault strikes. Every rank's call must end, and each that returns
 * normally must have the right result.
 */
record FaultyCollectiveRunner(Comm comm, int rank, Checker checker, Collective call, Fault fault) {
    private static final int NO_RANK = 1000;

    void run() {
        Storage in = checker.acquire(call.in().get(rank).buffer());
        Storage out = checker.acquire(call.out().get(rank).buffer());
        Result result = rank == fault.rank()
                ? strike(in, out)
                : Injector.asPeer(fault, _ -> comm.collective(call, in, out, false, null));
        release(result, in, in.spec, out, out.spec);
        if (result.outcome() == Outcome.REFUSED && out.hasPersistentRequest()) {
            // The request cannot be started, and a new one would not match the request that the others have prepared.
            comm.revoke();
        } else if (result.outcome() == Outcome.REFUSED || result.outcome() == Outcome.INTERRUPTED) {
            result = repeat(in.spec, out.spec);
        }
        boolean neverBegan = fault.kind() == Fault.Kind.BAD_ARGUMENT
                || (fault.kind() == Fault.Kind.INTERRUPT && fault.micros() == 0);
        result.requireThat(result.isDone() || !neverBegan, "a call that never began has harmed the next");
    }

    private Result strike(Storage in, Storage out) {
        Collective made = fault.kind() == Fault.Kind.BAD_ARGUMENT
                ? new Collective(
                        call.pattern(), call.varying(), call.form(), call.operator(), NO_RANK, call.in(), call.out())
                : call;
        boolean throwing = fault.kind() == Fault.Kind.THROWING_OPERATOR;
        return new Injector(fault, comm, fault.atSource() ? in : out)
                .strike(timeout -> comm.collective(made, in, out, throwing, timeout));
    }

    /**
     * If a call was refused or interrupted before it began, the other ranks still wait for it. So it is made again,
     * with sound buffers. That fails if the first call had begun after all.
     */
    private Result repeat(BufferSpec inSpec, BufferSpec outSpec) {
        Storage in = checker.acquire(inSpec.replacement());
        Storage out = checker.acquire(outSpec.replacement());
        Result result = Injector.asPeer(fault, _ -> comm.collective(call, in, out, false, null));
        release(result, in, inSpec, out, outSpec);
        return result;
    }

    private void release(Result result, Storage in, BufferSpec inSpec, Storage out, BufferSpec outSpec) {
        if (in != out) {
            checker.release(in, inSpec, new int[0]);
        }
        checker.release(out, outSpec, result.isDone() ? new int[0] : outSpec.cells());
    }
}
