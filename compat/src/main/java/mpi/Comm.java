package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_COMM;

import io.jmpi.MpiBuffer;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.dpm.IntercommCreate;
import io.jmpi.compat.dpm.LeaderChannel;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A communicator: a group of processes that exchange messages and take part in collectives. Each process has a
 * <em>rank</em>, from 0 to {@code getSize() - 1}. A message that is sent on one communicator can be received only on
 * that one. This class is thread-safe.
 *
 * {@snippet :
 * Comm world = MPI.COMM_WORLD;
 * int[] values = new int[3];
 * if (world.getRank() == 0) {
 *     values[0] = 42;
 *     world.send(values, 3, MPI.INT, 1, 0); // To rank 1, with tag 0.
 * } else if (world.getRank() == 1) {
 *     world.recv(values, 3, MPI.INT, 0, 0);
 * }
 * world.bcast(values, 3, MPI.INT, 1); // All ranks get the values of rank 1.
 * }
 *
 * <p>All ranks must call the collectives, such as {@code bcast}, {@code gather} and {@code allReduce}, in the same
 * order. A collective that works <em>in place</em> uses one buffer for both input and result. On an {@link Intercomm},
 * a collective moves data from one group to the other. A method whose name starts with {@code i} and that returns a
 * {@link Request} only starts its operation. Do not touch its buffers until the request is complete.
 *
 * <p>A buffer argument is an array of a primitive type, a NIO buffer or an {@link MpiBuffer}, in any call. A NIO buffer
 * counts from its start to its capacity, whatever its position and limit are: use {@code MPI.slice} for an offset. No
 * call reaches beyond its buffer.
 *
 * <p>The datatype must be made of the buffer's elements, unless either of the two is made of bytes. A reduction needs a
 * NIO buffer to be in native byte order.
 *
 * <p>Some methods have an overload for {@code java.nio.Buffer}, because compiled programs refer to it. It behaves like
 * the overload for {@code Object}, which describes each parameter.
 *
 * <table class="striped">
 * <caption>Parameters and exceptions that many methods share</caption>
 * <tr><th>Name<th>Meaning
 * <tr><td>{@code buf}, {@code sendbuf}, {@code recvbuf}<td>The memory that is sent from or received into.
 * <tr><td>{@code count}, {@code sendcount}, {@code recvcount}<td>A number of elements of the datatype; 0 or more. Where
 *     a buffer has a block for each rank, it is the length of one block.
 * <tr><td>{@code counts}, {@code sendcounts}, {@code recvcounts}<td>The number of elements in each rank's block.
 * <tr><td>{@code sdispls}, {@code rdispls}<td>Where each block starts, in elements; in bytes for {@code allToAllw}.
 * <tr><td>{@code type}, {@code sendtype}, {@code recvtype}<td>The datatype of the elements. {@code sendtypes} and
 *     {@code recvtypes} have one for each rank.
 * <tr><td>{@code dest}, {@code source}<td>The other rank, or {@link MPI#PROC_NULL}. A source may be
 *     {@link MPI#ANY_SOURCE}.
 * <tr><td>{@code tag}<td>A number of 0 or more that labels a message. A receive may give {@link MPI#ANY_TAG}.
 * <tr><td>{@code root}<td>The rank that sends to all or receives from all. All ranks must name the same one.
 * <tr><td>{@code op}<td>The operator that combines the values, such as {@link MPI#SUM}.
 * <tr><td>{@link MPIException}<td>Reports a wrong argument, a freed communicator, a lost rank, an interrupt, or ranks
 *     that disagree on a collective. It is thrown only if the handler is {@link MPI#ERRORS_RETURN}. By default an error
 *     ends the job.
 * </table>
 */
public abstract class Comm extends BufferForms implements Freeable, Cloneable {
    /** Makes {@link Intracomm#splitType} group the ranks of each host. */
    public static final int TYPE_SHARED = 0;

    Comm(Errors errors) {
        super(errors);
    }

    /**
     * Counts the ranks of this communicator ({@code MPI_Comm_size}).
     *
     * @return their number; for an intercommunicator, that of the local group
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final int getSize() throws MPIException {
        return query(CommHandle::size);
    }

    /**
     * Returns this process's rank ({@code MPI_Comm_rank}).
     *
     * @return a number from 0 to {@code getSize() - 1}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final int getRank() throws MPIException {
        return query(CommHandle::rank);
    }

    /**
     * Returns the processes of this communicator ({@code MPI_Comm_group}).
     *
     * @return a new group, in the order of the ranks
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Group getGroup() throws MPIException {
        return query(handle -> new Group(handle.group()));
    }

    /**
     * Tells whether this communicator connects two groups ({@code MPI_Comm_test_inter}).
     *
     * @return true for an {@link Intercomm}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final boolean isInter() throws MPIException {
        return query(CommHandle::isInter);
    }

    /**
     * Tells whether this is {@code MPI_COMM_NULL}, on which no other call is allowed.
     *
     * @return true if it has been freed, or if the call that made it left this rank out
     */
    public final boolean isNull() {
        return handle == null && (duplication == null || duplication.isNull());
    }

    /**
     * Tells how the ranks are arranged ({@code MPI_Topo_test}).
     *
     * @return {@link MPI#CART}, {@link MPI#GRAPH}, {@link MPI#DIST_GRAPH}, or {@link MPI#UNDEFINED} if they have no
     *     topology
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final int getTopology() throws MPIException {
        return query(_ -> topology());
    }

    /**
     * Compares two communicators ({@code MPI_Comm_compare}).
     *
     * @param comm1 one communicator
     * @param comm2 the other
     * @return {@link MPI#IDENT}, {@link MPI#CONGRUENT}, {@link MPI#SIMILAR} or {@link MPI#UNEQUAL}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public static int compare(Comm comm1, Comm comm2) throws MPIException {
        return Errors.WORLD.call(() -> {
            CommHandle one = handleOf(comm1);
            CommHandle other = handleOf(comm2);
            if (one.equals(other)) {
                return MPI.IDENT;
            }
            // The four results are numbered from most alike to least.
            int groups = Math.max(
                    Group.likeness(one.group(), other.group()), Group.likeness(one.remoteGroup(), other.remoteGroup()));
            return Math.max(MPI.CONGRUENT, groups);
        });
    }

    /**
     * Makes a communicator of the same ranks, whose messages never mix with this one's ({@code MPI_Comm_dup}). It gets
     * the same attributes, topology and error handler. All ranks must make this call.
     *
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public Comm dup() throws MPIException {
        Comm duplicate = blankDuplicate();
        duplicate.handle = query(CommHandle::dup);
        return duplicate;
    }

    /**
     * Starts to duplicate this communicator, as {@link #dup} does ({@code MPI_Comm_idup}). All ranks must make this
     * call.
     *
     * @return the new communicator. Its {@link #getRequest} says when it is ready, and any call on it waits for that
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public Comm iDup() throws MPIException {
        Comm duplicate = blankDuplicate();
        duplicate.duplication = start(handle -> handle.startDup(made -> duplicate.handle = made));
        return duplicate;
    }

    /**
     * Duplicates this communicator as {@link #dup} does, and gives the copy hints ({@code MPI_Comm_dup_with_info}). All
     * ranks must make this call.
     *
     * @param info hints, which have no effect; may be null
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public Comm dupWithInfo(@Nullable Info info) throws MPIException {
        Comm duplicate = dup();
        duplicate.setInfo(info);
        return duplicate;
    }

    /**
     * Duplicates this communicator, as {@link #dup} does. All ranks must make this call.
     *
     * @return the new communicator
     */
    @Override
    public Comm clone() {
        return dup();
    }

    /**
     * Returns the request of the {@link #iDup} that made this communicator.
     *
     * @return that request, or null if it was made in another way
     */
    public final @Nullable Request getRequest() {
        return duplication;
    }

    /**
     * Releases this communicator, which becomes null ({@code MPI_Comm_free}). Operations that are pending go on. All
     * ranks must make this call.
     *
     * @throws MPIException if it is null, {@code COMM_WORLD} or {@code COMM_SELF}
     */
    @Override
    public final void free() throws MPIException {
        end(CommHandle::free);
    }

    /**
     * Releases this communicator, and disconnects from its processes ({@code MPI_Comm_disconnect}). The connection
     * between two worlds ends with their last communicator. All ranks must make this call.
     *
     * @throws MPIException if it is null, {@code COMM_WORLD} or {@code COMM_SELF}, or a rank is lost
     */
    public final void disconnect() throws MPIException {
        end(CommHandle::disconnect);
    }

    /**
     * Connects two groups that have no process in common ({@code MPI_Intercomm_create}). All ranks of both groups must
     * make this call. Each group has a leader, and the two leaders talk through this communicator, which the other
     * ranks do not use.
     *
     * @param localComm this rank's own group
     * @param localLeader the leader's rank in {@code localComm}
     * @param remoteLeader the other leader's rank in this communicator
     * @param tag 0 or more, and the same at both leaders
     * @return the communicator between the two groups
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intercomm createIntercomm(Comm localComm, int localLeader, int remoteLeader, int tag)
            throws MPIException {
        Comm local = Objects.requireNonNullElse(localComm, this);
        return local.errors.call(() -> local.intercomm(IntercommCreate.join(
                Session.universe(),
                handleOf(localComm).intraFor("createIntercomm"),
                localLeader,
                () -> LeaderChannel.through(handle(), remoteLeader, tag))));
    }

    /**
     * Ends all processes of the job ({@code MPI_Abort}).
     *
     * @param errorcode the job's exit code
     * @throws MPIException if MPI is not running
     */
    public final void abort(int errorcode) throws MPIException {
        errors.run(() -> Session.universe().abort(errorcode, ""));
    }

    /**
     * Sets what happens when a call on this communicator fails ({@code MPI_Comm_set_errhandler}). Communicators that
     * are made from it later inherit the handler.
     *
     * @param errhandler the new handler, such as {@link MPI#ERRORS_RETURN}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final void setErrhandler(Errhandler errhandler) throws MPIException {
        errors.run(this::handle);
        errors.setHandler(errhandler);
    }

    /**
     * Tells what happens when a call on this communicator fails ({@code MPI_Comm_get_errhandler}).
     *
     * @return the handler
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Errhandler getErrhandler() throws MPIException {
        return query(_ -> errors.handler());
    }

    /**
     * Ends the job if the error handler is fatal, and otherwise does nothing ({@code MPI_Comm_call_errhandler}).
     *
     * @param errorCode the job's exit code
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public void callErrhandler(int errorCode) throws MPIException {
        run(_ -> errors.invoke(errorCode));
    }

    /**
     * Adds hints to this communicator ({@code MPI_Comm_set_info}). jmpi keeps them, but they have no effect.
     *
     * @param info the hints, or null
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final void setInfo(@Nullable Info info) throws MPIException {
        run(_ -> attributes.addHints(info));
    }

    /**
     * Returns the hints that have been set ({@code MPI_Comm_get_info}).
     *
     * @return a copy of them
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Info getInfo() throws MPIException {
        return query(_ -> attributes.hints());
    }

    /**
     * Gives this object a name ({@code MPI_Comm_set_name}).
     *
     * @param name any text, which is cut to 63 characters
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final void setName(String name) throws MPIException {
        run(_ -> attributes.rename(name));
    }

    /**
     * Returns this object's name ({@code MPI_Comm_get_name}).
     *
     * @return the name, which is empty if it was given none
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final String getName() throws MPIException {
        return query(_ -> attributes.name());
    }

    /**
     * Returns a new key, under which attributes can be stored ({@code MPI_Comm_create_keyval}).
     *
     * @return the key
     * @throws MPIException never; Open MPI's API declares it
     */
    public static int createKeyval() throws MPIException {
        return KEYS.create();
    }

    /**
     * Releases a key ({@code MPI_Comm_free_keyval}). Values that were stored under it stay readable.
     *
     * @param keyval a key from {@link #createKeyval}
     * @throws MPIException if the key is predefined, freed or unknown
     */
    public static void freeKeyval(int keyval) throws MPIException {
        KEYS.free(keyval);
    }

    /**
     * Stores a value on this object, in this process only ({@code MPI_Comm_set_attr}).
     *
     * @param keyval a key from {@link #createKeyval}
     * @param value any object, or null
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final void setAttr(int keyval, @Nullable Object value) throws MPIException {
        run(_ -> attributes.set(keyval, value));
    }

    /**
     * Returns the value of an attribute ({@code MPI_Comm_get_attr}).
     *
     * @param keyval a key from {@link #createKeyval}, or a predefined one such as {@link MPI#TAG_UB}
     * @return the value, or null if the key has none here. A predefined key has an {@code Integer}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final @Nullable Object getAttr(int keyval) throws MPIException {
        return this.<@Nullable Object>query(_ -> switch (keyval) {
            case MPI.TAG_UB -> Integer.MAX_VALUE;
            case MPI.HOST -> MPI.PROC_NULL;
            case MPI.IO -> MPI.ANY_SOURCE;
            case MPI.WTIME_IS_GLOBAL -> 0;
            case MPI.APPNUM -> Session.universe().applicationNumber;
            case MPI.LASTUSEDCODE -> MPI.ERR_LASTCODE;
            case MPI.UNIVERSE_SIZE ->
                Math.max(Session.universe().world.size(), Runtime.getRuntime().availableProcessors());
            default -> attributes.get(keyval);
        });
    }

    /**
     * Removes the value that is stored under a key ({@code MPI_Comm_delete_attr}).
     *
     * @param keyval a key from {@link #createKeyval}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final void deleteAttr(int keyval) throws MPIException {
        run(_ -> attributes.delete(keyval));
    }

    /**
     * Combines two buffers of this process, element by element ({@code MPI_Reduce_local}).
     *
     * @param inBuf the left operands
     * @param inOutBuf the right operands, which the results replace
     * @param count the number of elements; 0 or more
     * @param type the datatype of the elements
     * @param op the operator, such as {@link MPI#SUM}
     * @throws MPIException if a buffer, the count, the datatype or the operator is not valid
     */
    public static void reduceLocal(@Nullable Object inBuf, @Nullable Object inOutBuf, int count, Datatype type, Op op)
            throws MPIException {
        Errors.WORLD.run(() -> Op.operands(inBuf, inOutBuf, type, op).combine(MpiError.checkCount(count)));
    }

    /** A null communicator of this one's class and topology. */
    abstract Comm blank(Errors itsErrors);

    int topology() {
        return MPI.UNDEFINED;
    }

    /**
     * Makes an intracommunicator that inherits this one's handler. It is a null communicator if {@code made} is null.
     */
    final Intracomm intracomm(@Nullable CommHandle made) {
        Intracomm comm = new Intracomm(errors.inherited());
        comm.handle = made;
        return comm;
    }

    final Intercomm intercomm(CommHandle made) {
        Intercomm comm = new Intercomm(errors.inherited());
        comm.handle = made;
        return comm;
    }

    private Comm blankDuplicate() {
        Comm duplicate = blank(errors.inherited());
        attributes.copyTo(duplicate.attributes);
        return duplicate;
    }

    private void end(Consumer<CommHandle> ending) throws MPIException {
        run(current -> {
            if (equals(MPI.COMM_WORLD) || equals(MPI.COMM_SELF)) {
                throw ERR_COMM.error(attributes.name() + " is predefined; leave it to MPI.Finalize");
            }
            handle = null;
            ending.accept(current);
        });
    }
}
