package mpi;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static java.util.Objects.requireNonNull;

import io.jmpi.Communicator;
import io.jmpi.compat.base.MpiError;
import io.jmpi.compat.comm.CommCreate;
import io.jmpi.compat.comm.CommHandle;
import io.jmpi.compat.dpm.IntercommCreate;
import io.jmpi.compat.dpm.LeaderChannel;
import io.jmpi.compat.dpm.Ports;
import io.jmpi.compat.dpm.SpawnCommand;
import io.jmpi.compat.dpm.Spawning;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A communicator whose ranks form one group, such as {@link MPI#COMM_WORLD}. It adds the calls that make smaller
 * communicators, arrange ranks as a grid or a graph, and start or connect to other processes. {@link Comm} explains the
 * rules for buffers and errors.
 *
 * {@snippet :
 * int rank = MPI.COMM_WORLD.getRank();
 * Intracomm half = MPI.COMM_WORLD.split(rank % 2, rank); // The even ranks, or the odd ones.
 * int[] sum = {rank};
 * half.allReduce(sum, 1, MPI.INT, MPI.SUM);
 * half.free();
 * }
 */
public class Intracomm extends ScanCalls {
    Intracomm(Errors errors) {
        super(errors);
    }

    /**
     * Makes a communicator of the same ranks, whose messages never mix with this one's ({@code MPI_Comm_dup}). It gets
     * the same attributes, topology and error handler. All ranks must make this call.
     *
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public Intracomm dup() throws MPIException {
        return (Intracomm) super.dup();
    }

    /**
     * Starts to duplicate this communicator, as {@link #dup} does ({@code MPI_Comm_idup}). All ranks must make this
     * call.
     *
     * @return the new communicator. Its {@link #getRequest} says when it is ready, and any call on it waits for that
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public Intracomm iDup() throws MPIException {
        return (Intracomm) super.iDup();
    }

    /**
     * Duplicates this communicator as {@link #dup} does, and gives the copy hints ({@code MPI_Comm_dup_with_info}). All
     * ranks must make this call.
     *
     * @param info hints, which have no effect; may be null
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    @Override
    public Intracomm dupWithInfo(@Nullable Info info) throws MPIException {
        return (Intracomm) super.dupWithInfo(info);
    }

    /**
     * Duplicates this communicator, as {@link #dup} does. All ranks must make this call.
     *
     * @return the new communicator
     */
    @Override
    public Intracomm clone() {
        return (Intracomm) super.clone();
    }

    /**
     * Divides the ranks into new communicators, one for each colour ({@code MPI_Comm_split}). All ranks must make this
     * call.
     *
     * @param colour 0 or more, or {@link MPI#UNDEFINED} to join none
     * @param key orders the ranks of the new communicator; equal keys keep their old order
     * @return the communicator of the ranks with this colour, or a null communicator for {@code UNDEFINED}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intracomm split(int colour, int key) throws MPIException {
        return query(handle -> {
            if (colour < 0 && colour != MPI.UNDEFINED) {
                throw ERR_ARG.error("colour " + colour + " is negative; give 0 or more, or MPI.UNDEFINED");
            }
            return subset(handle, divide(handle.communicator, colour, key));
        });
    }

    /**
     * Divides the ranks into new communicators, one for each host ({@code MPI_Comm_split_type}). All ranks must make
     * this call.
     *
     * @param splitType {@link #TYPE_SHARED}, or {@link MPI#UNDEFINED} to join none
     * @param key orders the ranks of the new communicator; equal keys keep their old order
     * @param info hints, which have no effect; may be null
     * @return the communicator of this host, or a null communicator for {@code UNDEFINED}
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intracomm splitType(int splitType, int key, @Nullable Info info) throws MPIException {
        return query(handle -> {
            if (splitType != TYPE_SHARED && splitType != MPI.UNDEFINED) {
                throw MpiError.unsupported("split type " + splitType, "give Comm.TYPE_SHARED or MPI.UNDEFINED");
            }
            try (Communicator host = handle.communicator.splitByHost()) {
                return subset(handle, divide(host, splitType, key));
            }
        });
    }

    /**
     * Makes a communicator for some of the ranks ({@code MPI_Comm_create}). All ranks must make this call.
     *
     * @param group processes of this communicator
     * @return the new communicator, or a null communicator if this rank is not in the group
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intracomm create(Group group) throws MPIException {
        return query(handle -> {
            Communicator all = handle.communicator;
            return subset(
                    handle,
                    all.create(all.group().include(Group.ranksIn(handle, group)))
                            .orElse(null));
        });
    }

    /**
     * Makes a communicator for some of the ranks, without involving the others ({@code MPI_Comm_create_group}). Only
     * the group's members need to make this call.
     *
     * @param group processes of this communicator
     * @param tag 0 or more, and the same on all members; it tells concurrent calls apart
     * @return the new communicator, or a null communicator if this rank is not in the group
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intracomm createGroup(Group group, int tag) throws MPIException {
        return query(handle -> {
            boolean inside = IntStream.of(Group.ranksIn(handle, group)).anyMatch(rank -> rank == handle.rank());
            return subset(
                    handle, inside ? CommCreate.among(handle, Group.membersOf(group), CommHandle.sendTag(tag)) : null);
        });
    }

    /**
     * Arranges the ranks as a grid ({@code MPI_Cart_create}). All ranks must make this call.
     *
     * @param dims the length of each dimension; 1 or more, with a product of at most {@code getSize()}
     * @param periods whether each dimension wraps around
     * @param reorder is ignored, since jmpi never renumbers the ranks
     * @return the grid, or a null communicator at a rank beyond it
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final CartComm createCart(int[] dims, boolean[] periods, boolean reorder) throws MPIException {
        return query(handle -> {
            Communicator first = firstRanks(handle, CartComm.sizeOf(dims, handle.size()));
            if (first == null) {
                return new CartComm(errors.inherited(), null);
            }
            try (first) {
                return CartComm.of(this, first.cartesian(dims, Arrays.copyOf(periods, dims.length)));
            }
        });
    }

    /**
     * Arranges the ranks as a graph that every rank describes in full ({@code MPI_Graph_create}). All ranks must make
     * this call.
     *
     * @param index for each node, the number of edges of that node and all earlier ones
     * @param edges the neighbours of node 0, then those of node 1, and so on
     * @param reorder is ignored, since jmpi never renumbers the ranks
     * @return the graph, or a null communicator at a rank beyond it
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final GraphComm createGraph(int[] index, int[] edges, boolean reorder) throws MPIException {
        return query(handle -> {
            GraphParms graph = GraphParms.of(index, edges, handle.size());
            return GraphComm.of(this, firstRanks(handle, graph.getIndexCount()), graph);
        });
    }

    /**
     * Arranges the ranks as a directed graph, of which each rank may name any edges ({@code MPI_Dist_graph_create}).
     * All ranks must make this call.
     *
     * @param sources the ranks at which the named edges start
     * @param degrees the number of edges from each of those ranks
     * @param destinations the ends of the edges, for one source after another
     * @param weights the weight of each edge, or null for none
     * @param info hints, which have no effect; may be null
     * @param reorder is ignored, since jmpi never renumbers the ranks
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final GraphComm createDistGraph(
            int[] sources,
            int[] degrees,
            int[] destinations,
            int @Nullable [] weights,
            @Nullable Info info,
            boolean reorder)
            throws MPIException {
        return query(handle -> GraphComm.of(
                this, DistGraphNeighbors.gather(handle.communicator, sources, degrees, destinations, weights)));
    }

    /**
     * Arranges the ranks as a directed graph, of which each rank may name any edges ({@code MPI_Dist_graph_create}).
     * All ranks must make this call.
     *
     * @param sources the ranks at which the named edges start
     * @param degrees the number of edges from each of those ranks
     * @param destinations the ends of the edges, for one source after another
     * @param info hints, which have no effect; may be null
     * @param reorder is ignored, since jmpi never renumbers the ranks
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final GraphComm createDistGraph(
            int[] sources, int[] degrees, int[] destinations, @Nullable Info info, boolean reorder)
            throws MPIException {
        return createDistGraph(sources, degrees, destinations, null, info, reorder);
    }

    /**
     * Arranges the ranks as a directed graph, of which each rank names its own edges
     * ({@code MPI_Dist_graph_create_adjacent}). All ranks must make this call.
     *
     * @param sources the ranks that have an edge to this one
     * @param sourceWeights the weight of each incoming edge, or null for none
     * @param destinations the ranks to which this one has an edge
     * @param destWeights the weight of each outgoing edge, or null for none
     * @param info hints, which have no effect; may be null
     * @param reorder is ignored, since jmpi never renumbers the ranks
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final GraphComm createDistGraphAdjacent(
            int[] sources,
            int @Nullable [] sourceWeights,
            int[] destinations,
            int @Nullable [] destWeights,
            @Nullable Info info,
            boolean reorder)
            throws MPIException {
        return query(handle -> GraphComm.of(
                this, new DistGraphNeighbors(handle.size(), sources, sourceWeights, destinations, destWeights)));
    }

    /**
     * Arranges the ranks as a directed graph, of which each rank names its own edges
     * ({@code MPI_Dist_graph_create_adjacent}). All ranks must make this call.
     *
     * @param sources the ranks that have an edge to this one
     * @param destinations the ranks to which this one has an edge
     * @param info hints, which have no effect; may be null
     * @param reorder is ignored, since jmpi never renumbers the ranks
     * @return the new communicator
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final GraphComm createDistGraphAdjacent(
            int[] sources, int[] destinations, @Nullable Info info, boolean reorder) throws MPIException {
        return createDistGraphAdjacent(sources, null, destinations, null, info, reorder);
    }

    /**
     * Opens a port at which {@code accept} can wait for another job ({@code MPI_Open_port}).
     *
     * @return the port's name. Whoever has it can connect, so keep it out of logs
     * @throws MPIException if MPI is not running, or the port cannot be opened
     */
    public static String openPort() throws MPIException {
        return Errors.WORLD.call(() -> Session.universe().ports.open(Session.universe().home));
    }

    /**
     * Opens a port at which {@code accept} can wait for another job ({@code MPI_Open_port}).
     *
     * @param info hints, which have no effect; may be null
     * @return the port's name. Whoever has it can connect, so keep it out of logs
     * @throws MPIException if MPI is not running, or the port cannot be opened
     */
    public static String openPort(@Nullable Info info) throws MPIException {
        return openPort();
    }

    /**
     * Closes a port ({@code MPI_Close_port}).
     *
     * @param name a name that {@code openPort} returned in this process
     * @throws MPIException if this process has no such port
     */
    public static void closePort(String name) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().ports.close(name));
    }

    /**
     * Waits until another group calls {@code connect} ({@code MPI_Comm_accept}). All ranks must make this call.
     *
     * @param port a port that the root has opened; only the root's argument is used
     * @param root the rank that has opened the port
     * @return a communicator whose remote group is the other side
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intercomm accept(@Nullable String port, int root) throws MPIException {
        return bridge(root, () -> Session.universe().ports.accept(port));
    }

    /**
     * Waits until another group calls {@code connect} ({@code MPI_Comm_accept}). All ranks must make this call.
     *
     * @param port a port that the root has opened; only the root's argument is used
     * @param info hints, which have no effect; may be null
     * @param root the rank that has opened the port
     * @return a communicator whose remote group is the other side
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intercomm accept(@Nullable String port, @Nullable Info info, int root) throws MPIException {
        return accept(port, root);
    }

    /**
     * Connects to a group that calls {@code accept} ({@code MPI_Comm_connect}). All ranks must make this call.
     *
     * @param port the name of that group's port; only the root's argument is used
     * @param root the rank that knows the port
     * @return a communicator whose remote group is the other side
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intercomm connect(@Nullable String port, int root) throws MPIException {
        return bridge(root, () -> Ports.connect(port));
    }

    /**
     * Connects to a group that calls {@code accept} ({@code MPI_Comm_connect}). All ranks must make this call.
     *
     * @param port the name of that group's port; only the root's argument is used
     * @param info hints, which have no effect; may be null
     * @param root the rank that knows the port
     * @return a communicator whose remote group is the other side
     * @throws MPIException if the communicator is null, an argument is not valid, or communication fails
     */
    public final Intercomm connect(@Nullable String port, @Nullable Info info, int root) throws MPIException {
        return connect(port, root);
    }

    /**
     * Makes a port known under a service's name ({@code MPI_Publish_name}). The name reaches this world, and the
     * processes that this one is or will be connected to.
     *
     * @param service the name of the service
     * @param port the name of the port
     * @throws MPIException if the service is published already, or the port is empty
     */
    public static void publishName(String service, String port) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().names.publish(service, port));
    }

    /**
     * Makes a port known under a service's name ({@code MPI_Publish_name}). The name reaches this world, and the
     * processes that this one is or will be connected to.
     *
     * @param service the name of the service
     * @param info hints, which have no effect; may be null
     * @param port the name of the port
     * @throws MPIException if the service is published already, or the port is empty
     */
    public static void publishName(String service, @Nullable Info info, String port) throws MPIException {
        publishName(service, port);
    }

    /**
     * Withdraws the name of a service ({@code MPI_Unpublish_name}).
     *
     * @param service the name of the service
     * @param port is ignored
     * @throws MPIException if this process has not published that name
     */
    public static void unpublishName(String service, String port) throws MPIException {
        Errors.WORLD.run(() -> Session.universe().names.unpublish(service));
    }

    /**
     * Withdraws the name of a service ({@code MPI_Unpublish_name}).
     *
     * @param service the name of the service
     * @param info hints, which have no effect; may be null
     * @param port is ignored
     * @throws MPIException if this process has not published that name
     */
    public static void unpublishName(String service, @Nullable Info info, String port) throws MPIException {
        unpublishName(service, port);
    }

    /**
     * Finds the port of a service ({@code MPI_Lookup_name}). It waits one second for a name that is not known yet.
     *
     * @param service the name of the service
     * @return the name of the port
     * @throws MPIException if the service is not known
     */
    public static String lookupName(String service) throws MPIException {
        return Errors.WORLD.call(() -> Session.universe().names.lookUp(service));
    }

    /**
     * Finds the port of a service ({@code MPI_Lookup_name}). It waits one second for a name that is not known yet.
     *
     * @param service the name of the service
     * @param info hints, which have no effect; may be null
     * @return the name of the port
     * @throws MPIException if the service is not known
     */
    public static String lookupName(String service, @Nullable Info info) throws MPIException {
        return lookupName(service);
    }

    /**
     * Starts more processes, on the root's host ({@code MPI_Comm_spawn}). Either all start or none does. All ranks must
     * make this call.
     *
     * @param command the program. {@code "java"} means this JVM's, with its class path
     * @param argv the program's arguments, or null
     * @param maxprocs the number of processes to start
     * @param info hints, or null. The key {@code wdir} sets the working directory
     * @param root the rank whose command, arguments, number and hints are used
     * @param errcodes receives {@link MPI#SUCCESS} or {@link MPI#ERR_SPAWN} for each process; may be null
     * @return a communicator whose remote group is the new processes
     * @throws MPIException if the processes cannot be started
     */
    public final Intercomm spawn(
            @Nullable String command,
            String @Nullable [] argv,
            int maxprocs,
            @Nullable Info info,
            int root,
            int @Nullable [] errcodes)
            throws MPIException {
        return spawn(root, errcodes, () -> List.of(command(command, argv, maxprocs, info)));
    }

    /**
     * Starts several programs as one new world, in the way that {@link #spawn} starts one
     * ({@code MPI_Comm_spawn_multiple}). All ranks must make this call.
     *
     * @param commands the programs
     * @param argv the arguments of each program, or null
     * @param maxprocs the number of processes of each program
     * @param info the hints for each program, or null
     * @param root the rank whose commands, arguments, numbers and hints are used
     * @param errcodes receives {@link MPI#SUCCESS} or {@link MPI#ERR_SPAWN} for each process; may be null
     * @return a communicator whose remote group is the new processes
     * @throws MPIException if the processes cannot be started
     */
    public final Intercomm spawnMultiple(
            String[] commands,
            String @Nullable [][] argv,
            int[] maxprocs,
            Info @Nullable [] info,
            int root,
            int @Nullable [] errcodes)
            throws MPIException {
        return spawn(
                root,
                errcodes,
                () -> IntStream.range(0, commands.length)
                        .mapToObj(i -> command(
                                commands[i], argv == null ? null : argv[i], maxprocs[i], info == null ? null : info[i]))
                        .toList());
    }

    @Override
    Comm blank(Errors itsErrors) {
        return new Intracomm(itsErrors);
    }

    private Intercomm bridge(int root, Supplier<LeaderChannel> channel) throws MPIException {
        return query(handle -> intercomm(IntercommCreate.join(Session.universe(), handle, root, channel)));
    }

    /** Either all processes start or none does. */
    private Intercomm spawn(int root, int @Nullable [] errcodes, Supplier<List<SpawnCommand>> commands)
            throws MPIException {
        int[] codes = errcodes == null ? new int[0] : errcodes;
        try {
            CommHandle children = new Spawning(Session.universe(), handle(), root).run(commands);
            Arrays.fill(codes, 0, Math.min(codes.length, children.remoteSize()), MPI.SUCCESS);
            return intercomm(children);
        } catch (RuntimeException e) {
            Arrays.fill(codes, MPI.ERR_SPAWN);
            throw errors.raise(e);
        }
    }

    private static SpawnCommand command(
            @Nullable String program, String @Nullable [] arguments, int copies, @Nullable Info info) {
        return new SpawnCommand(
                requireNonNull(program, "the root's command is null"),
                arguments == null ? List.of() : List.of(arguments),
                copies,
                Info.hintsOf(info));
    }

    private Intracomm subset(CommHandle handle, @Nullable Communicator ranks) {
        return intracomm(ranks == null ? null : handle.sibling(ranks));
    }

    private static @Nullable Communicator firstRanks(CommHandle handle, int count) {
        return divide(handle.communicator, handle.rank() < count ? 0 : MPI.UNDEFINED, 0);
    }

    private static @Nullable Communicator divide(Communicator all, int colour, int key) {
        Communicator part = all.split(colour, key);
        if (colour == MPI.UNDEFINED) {
            part.close();
            return null;
        }
        return part;
    }
}
