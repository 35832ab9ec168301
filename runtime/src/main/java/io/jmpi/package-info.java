/**
 * Lets several Java processes, on one host or on many, work on one problem by exchanging messages. The API follows MPI,
 * the Message Passing Interface, but you need not know MPI to use it.
 *
 * <h2>Jobs and ranks</h2>
 *
 * <p>A <em>job</em> is a set of processes that run the same program. The command {@code jmpirun -n 4} starts a job of
 * four. Each process is called a <em>rank</em>, and so is its number, which counts from 0. A rank joins its job with
 * {@link Mpi#init}. In a unit test, {@link Mpi#runThreads} runs the ranks as threads instead.
 *
 * <p>A {@link Communicator} is a set of ranks that can talk to each other. The communicator of all ranks is the
 * <em>world</em>. In this program, each rank sums a part of a series, and rank 0 prints the total:
 *
 * {@snippet :
 * try (Mpi mpi = Mpi.init()) {
 *     Communicator world = mpi.world();
 *     double part = 0;
 *     for (int i = 1 + world.rank(); i <= 1_000_000; i += world.size()) {
 *         part += 1.0 / i;
 *     }
 *     double total = world.allReduce(part, Op.SUM);
 *     if (world.rank() == 0) {
 *         System.out.println(total);
 *     }
 * }
 * }
 *
 * <h2>Messages and collectives</h2>
 *
 * <p>A <em>message</em> goes from one rank, which sends it, to another, which receives it. Its <em>tag</em> is a number
 * that the sender chooses, so that the receiver can tell kinds of message apart. A <em>collective</em> is a call that
 * all ranks of a communicator make together, such as {@code allReduce} above. {@link Collectives} has their rules.
 *
 * <p>Messages and collectives both carry data in one of two forms:
 *
 * <ul>
 *   <li>A <em>value</em> is a Java object, such as a record, a string or a list. A {@link Codec} encodes it, and
 *       {@link ValueCalls} has the calls. The receiver need not know its length.
 *   <li>A <em>buffer</em> is a view of an array, of native memory or of a GPU's memory. An {@link MpiBuffer} needs no
 *       encoding, so it is the faster form. A {@link Datatype} says what its elements are.
 * </ul>
 *
 * <p>A <em>blocking</em> call, such as {@code recv}, returns when its work is done. A <em>nonblocking</em> call, such
 * as {@code irecv}, only starts the work. It returns a {@link Request} that you await later.
 *
 * <h2>Further tools</h2>
 *
 * <ul>
 *   <li>{@link TaskFarm} runs a function on many inputs, on whichever rank is free.
 *   <li>{@link CartesianCommunicator} arranges ranks in a grid, and {@link Neighborhood} exchanges data with a rank's
 *       neighbours.
 *   <li>{@link ParallelFile} lets all ranks read and write one file.
 *   <li>{@link Window} lets a rank read and write the memory of other ranks.
 *   <li>{@link Rendezvous} forms a job of processes that your own application has started.
 *   <li>{@link io.jmpi.train} trains a model on many ranks.
 * </ul>
 *
 * <h2>Errors</h2>
 *
 * <p>A failure of communication throws the unchecked {@link MpiException}. {@link RecoveryCalls} shows how a job can go
 * on after it has lost a rank. A mistake in a call throws one of the JDK's usual exceptions:
 * {@link IllegalArgumentException} for a bad argument, such as a negative timeout, and {@link IllegalStateException}
 * for an object that is closed. No argument may be null unless its description says so.
 */
package io.jmpi;

// The classes of this package check their arguments, build results, and leave the work to the packages under
// io.jmpi.runtime. They may use those up to runtime.bridge, which in turn may use only this package's exceptions.
