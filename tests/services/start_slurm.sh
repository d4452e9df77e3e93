#!/bin/sh
# Runs a one-node Slurm on loopback until it is ended. Needs root and Debian's slurm-wlm.
# Clients put FOLDER/bin first on their PATH.
set -eu
folder=${1:?usage: start_slurm.sh FOLDER}
host=$(hostname -s)
mkdir -p "$folder/state" "$folder/spool" "$folder/bin"
export SLURM_CONF="$folder/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=etd
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=3600
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(nproc --all) RealMemory=8000
PartitionName=main Nodes=$host Default=YES State=UP
CONF
# Wrappers, because Snakemake's plugin drops SLURM_* variables inside a job.
for client in sacct sbatch scancel scontrol sinfo squeue srun; do
    printf '#!/bin/sh\nSLURM_CONF="%s" exec %s "$@"\n' "$SLURM_CONF" "$(command -v $client)" \
        > "$folder/bin/$client"
    chmod +x "$folder/bin/$client"
done
(umask 077; head -c 128 /dev/urandom > "$folder/munge.key")
munged --foreground --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
    --pid-file "$folder/munge.pid" --seed-file "$folder/munge.seed" &
sleep 1
slurmctld -D &
slurmd -D &
wait
