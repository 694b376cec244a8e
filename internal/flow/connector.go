package flow

// Connector is a way to reach another system. Exactly one of its keys is given.
type Connector struct {
	// Dir is a folder on this machine.
	Dir *Dir `yaml:"dir,kind" listRank:"1"`
	// HTTP is a web service or, as a source, an address to listen on.
	HTTP *HTTP `yaml:"http,kind" listRank:"5"`
	// S3 is a place in a bucket.
	S3 *S3 `yaml:"s3,kind" listRank:"3"`
	// SFTP is a folder on an SSH server.
	SFTP *SFTP `yaml:"sftp,kind" listRank:"2"`
	// AMQP is a queue or an exchange of an AMQP 0-9-1 broker.
	AMQP *AMQP `yaml:"amqp,kind" listRank:"4"`
	// Email is a mailbox behind an SMTP server.
	Email *Email `yaml:"email"`
}

// Kinds lists the keys that are given.
func (c Connector) Kinds() []string {
	return given([]Alternative{
		{"dir", c.Dir != nil}, {"http", c.HTTP != nil}, {"s3", c.S3 != nil},
		{"sftp", c.SFTP != nil}, {"amqp", c.AMQP != nil}, {"email", c.Email != nil},
	})
}

// Dir is a folder on this machine.
type Dir struct {
	// Path is relative to where the flow was submitted from.
	Path LocalPath `yaml:"path,short,required" address:"fixed"`
}

// HTTP is a web service or, as a source, an address to listen on.
type HTTP struct {
	At Position
	// URL may hold variables such as {key}.
	URL Template `yaml:"url" secret:"url"`
	// Method is POST for a target and GET for a listing, unless given.
	Method string `yaml:"method"`
	// Headers may hold variables such as {key}.
	Headers map[string]Template `yaml:"headers" secret:"headers"`
	// Basic authenticates with a user name and password.
	Basic *Basic `yaml:"basic"`
	// OAuth2 authenticates with client credentials.
	OAuth2 *OAuth2 `yaml:"oauth2"`
	// TLS names certificate files.
	TLS *TLS `yaml:"tls"`
	// Success lists the status codes that mean delivered. The default is any 2xx but 207.
	Success []int `yaml:"success"`
	// Listen is the address of an intake, such as 127.0.0.1:8080.
	Listen string `yaml:"listen"`
	// Token is the bearer token that an intake asks for. Without one it listens on loopback only.
	Token string `yaml:"token" secret:"true"`
}

// Basic is HTTP basic authentication.
type Basic struct {
	// Username is the account.
	Username string `yaml:"username,required"`
	// Password is its password.
	Password string `yaml:"password" secret:"true"`
}

// OAuth2 is the client credentials grant.
type OAuth2 struct {
	// TokenURL is where tokens are fetched.
	TokenURL string `yaml:"token_url,required" address:"fixed"`
	// ClientID names the client.
	ClientID string `yaml:"client_id,required"`
	// ClientSecret is its secret.
	ClientSecret string `yaml:"client_secret" secret:"true"`
	// Scopes are asked for with each token.
	Scopes []string `yaml:"scopes"`
	// Params are further fields of the token request, such as audience.
	Params map[string]string `yaml:"params" secret:"params"`
}

// TLS names PEM files on the working machine.
type TLS struct {
	// CAFile holds the authorities to trust.
	CAFile LocalPath `yaml:"ca_file"`
	// CertFile holds this side's certificate.
	CertFile LocalPath `yaml:"cert_file"`
	// KeyFile holds this side's private key.
	KeyFile LocalPath `yaml:"key_file"`
}

// S3 is a place in a bucket. What is not given comes from the AWS SDK's standard settings.
type S3 struct {
	// URL is s3://bucket/prefix.
	URL string `yaml:"url,short,required" address:"fixed"`
	// Endpoint is the address of a server other than Amazon's, such as https://s3.example.com.
	Endpoint string `yaml:"endpoint" address:"fixed"`
	// Region is the bucket's region.
	Region string `yaml:"region"`
	// AccessKeyID names the account.
	AccessKeyID string `yaml:"access_key_id"`
	// SecretAccessKey is its secret.
	SecretAccessKey string `yaml:"secret_access_key" secret:"true"`
	// KMSKeyID is the id, alias or ARN of the KMS key that encrypts what is written. The default is the bucket's own setting.
	KMSKeyID string `yaml:"kms_key_id"`
	// Direct writes a message of up to 8 MiB with one PutObject, for consumers that see only the event ObjectCreated:Put.
	Direct bool `yaml:"direct"`
}

// SFTP is a folder on an SSH server.
type SFTP struct {
	// URL is sftp://user@host:port/folder. A folder that begins with /~/ is in the user's home.
	URL string `yaml:"url,short,required" address:"fixed"`
	// KeyFile holds the private key.
	KeyFile LocalPath `yaml:"key_file"`
	// Passphrase unlocks the private key.
	Passphrase string `yaml:"passphrase" secret:"true"`
	// Password logs in without a key, or as well as one.
	Password string `yaml:"password" secret:"true"`
	// KnownHosts holds the server's host key. The default is ~/.ssh/known_hosts.
	KnownHosts LocalPath `yaml:"known_hosts"`
	// Direct writes each file under its final name, for a server that cannot rename or that takes a file once it is closed.
	Direct bool `yaml:"direct"`
}

// AMQP is a queue or an exchange of an AMQP 0-9-1 broker.
type AMQP struct {
	// URL is amqp://user:password@host/vhost, or amqps:// for TLS.
	URL string `yaml:"url,required"`
	// Queue is read by a source, or written to directly.
	Queue string `yaml:"queue" address:"fixed"`
	// Exchange is published to, in place of a queue.
	Exchange string `yaml:"exchange" address:"fixed"`
	// RoutingKey goes with exchange, and may hold variables such as {key}. The default is the message's topic.
	RoutingKey Template `yaml:"routing_key"`
	// Headers may hold variables such as {key}.
	Headers map[string]Template `yaml:"headers" secret:"headers"`
	// TLS names certificate files.
	TLS *TLS `yaml:"tls"`
}

// Email is a mailbox behind an SMTP server.
type Email struct {
	// URL is smtp://host:port, which upgrades to TLS, or smtps://host:port.
	URL string `yaml:"url,required"`
	// From is the sender's address.
	From string `yaml:"from,required"`
	// To lists the recipients.
	To []string `yaml:"to,required"`
	// Subject may hold variables such as {key}. The default says what the message is.
	Subject Template `yaml:"subject"`
	// Username is the account, where the server asks for one.
	Username string `yaml:"username"`
	// Password is its password.
	Password string `yaml:"password" secret:"true"`
	// OAuth2 logs in by XOAUTH2 with client credentials, in place of a password.
	OAuth2 *OAuth2 `yaml:"oauth2"`
	// Plain sends without TLS, for a relay that has none.
	Plain bool `yaml:"plain"`
	// TLS names certificate files.
	TLS *TLS `yaml:"tls"`
}
