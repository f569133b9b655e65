module claims

go 1.25

require (
	al.essio.dev/pkg/shellescape v1.6.1
	github.com/google/uuid v1.6.0
	github.com/kballard/go-shellquote v0.0.0-20180428030007-95032a82bc51
)
