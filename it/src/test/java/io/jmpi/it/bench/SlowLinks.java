package io.jmpi.it.bench;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Hosts that are network namespaces, with links that {@code tc tbf} slows. Link {@code i} of every host leads to switch
 * {@code i}. Link 0 is not slowed, and serves only the launchers. Each job gets such a network of its own, which has no
 * way out and ends with the job.
 *
 * @param megabits the rate of each link in each direction, in millions of bits a second
 */
record SlowLinks(int megabits) {
    static final int DEFAULT_MEGABITS = 100;

    /** Called as {@code REMOTE_SHELL HOST COMMAND}. */
    static final String REMOTE_SHELL = "/run/rsh";

    private static final int MTU = 9000;

    /** Ethernet's header is 14 bytes. A veth has no preamble, checksum or gap. */
    private static final int FRAME_BYTES = MTU + 14;

    /** IPv4 takes 20 bytes, and TCP with timestamps 32. */
    private static final int PAYLOAD_BYTES = MTU - 52;

    /** What an idle link lets through at once. It holds one packet of 64 KiB that the kernel has not yet segmented. */
    private static final int BURST_BYTES = 72 << 10;

    /**
     * The addresses are from the range that is kept for benchmarks. The shell is the first process of its namespace.
     */
    private static final String SCRIPT = """
            hosts=$1 links=$2 mtu=$3 shaping=$4 rsh=$5
            shift 5
            PATH=$PATH:/usr/sbin:/sbin
            mkdir -p /tmp/hsperfdata_root
            for folder in /run /dev/shm /tmp/hsperfdata_root; do mount -t tmpfs -o mode=755 none $folder; done
            hostname head
            ip link set lo up
            printf '127.0.0.1 localhost\\n198.18.0.254 head\\n' >/run/hosts
            mount --bind /run/hosts /etc/hosts
            for link in $(seq 0 $links); do
                ip link add switch$link mtu $mtu up type bridge
            done
            ip address add 198.18.0.254/24 dev switch0
            for host in $(seq $hosts); do
                echo "198.18.0.$host node$host" >>/run/hosts
                ip netns add node$host
                ip -n node$host link set lo up
                for link in $(seq 0 $links); do
                    ip link add port$host-$link mtu $mtu type veth peer name link$link mtu $mtu netns node$host
                    ip link set port$host-$link master switch$link up
                    ip -n node$host address add 198.18.$link.$host/24 dev link$link
                    ip -n node$host link set link$link up
                    if [ $link -gt 0 ]; then
                        ip -n node$host route replace 198.18.$link.0/24 dev link$link congctl cubic
                        tc qdisc add dev port$host-$link root tbf $shaping
                        tc -n node$host qdisc add dev link$link root tbf $shaping
                    fi
                done
            done
            cat >$rsh <<'END'
            #!/bin/sh
            host=$1
            shift
            exec ip netns exec $host unshare --uts sh -c "hostname $host; $*"
            END
            chmod +x $rsh
            unset FI_TCP_IFACE
            TMPDIR=/run "$@"
            """;

    /** The words to put before a command, which then runs on a further host that has only link 0. */
    List<String> around(Case race) {
        return List.of(
                "unshare",
                "root".equals(System.getProperty("user.name")) ? "-mnpuf" : "-rmnpuf",
                "--mount-proc",
                "--kill-child",
                "sh",
                "-ec",
                SCRIPT,
                "sh",
                Integer.toString(race.ranks()),
                Integer.toString(race.route().links()),
                Integer.toString(MTU),
                "rate " + megabits + "mbit burst " + BURST_BYTES + " limit 16mb",
                REMOTE_SHELL);
    }

    /** One for each rank, with commas between. */
    static String hosts(Case race) {
        return numbered("node", race.ranks());
    }

    static String interfaces(Case race) {
        return numbered("link", race.route().links());
    }

    /**
     * The least time in which the links can carry one message or allReduce of the case. Each host of an allReduce must
     * send and receive 2 (p - 1) / p vectors. Acknowledgements and the libraries' own headers get no allowance.
     */
    double boundMicroseconds(Case race) {
        int hosts = race.ranks();
        boolean reduces = race.benchmark().startsWith("allreduce");
        int messages = reduces ? 1 : Case.LINKS_WINDOW;
        double payload = race.smallest() * (reduces ? 2.0 * (hosts - 1) / hosts : messages);
        double onEachLink = payload * FRAME_BYTES / PAYLOAD_BYTES / race.route().links();
        return (onEachLink - BURST_BYTES) * Byte.SIZE / megabits / messages;
    }

    private static String numbered(String name, int count) {
        return IntStream.rangeClosed(1, count).mapToObj(number -> name + number).collect(joining(","));
    }
}
